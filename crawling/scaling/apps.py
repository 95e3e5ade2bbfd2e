from django.apps import AppConfig


class ScalingConfig(AppConfig):
    name = "crawling.scaling"
    verbose_name = "Scaling"
    periodic = {"crawling.scaling.tasks.tidy_and_refine": 6 * 3600}
