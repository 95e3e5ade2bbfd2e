"""`{{ finding.image_url|cached_image }}` is the path of our own copy."""

from django import template

from crawling.images.links import image_path

register = template.Library()
register.filter("cached_image", image_path)
