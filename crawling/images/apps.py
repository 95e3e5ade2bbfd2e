from django.apps import AppConfig


class ImagesConfig(AppConfig):
    name = "crawling.images"
    verbose_name = "Images"
