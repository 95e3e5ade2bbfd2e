from django.apps import AppConfig


class ChatConfig(AppConfig):
    name = "personalization.feed.chat"
    verbose_name = "Chat"
