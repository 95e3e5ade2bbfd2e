"""`{{ bytes|size }}`. Django's own filter counts in 1,024s, and a budget does not."""

from django import template

from personalization.feed.memory.sizes import format_size

register = template.Library()
register.filter("size", format_size)
