from django.apps import AppConfig


class NetConfig(AppConfig):
    name = "crawling.net"
    verbose_name = "Network"
