from django.apps import AppConfig


class FrameConfig(AppConfig):
    name = "personalization.frame"
    verbose_name = "Frame"
