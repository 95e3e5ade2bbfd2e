from django.apps import AppConfig


class ChatConfig(AppConfig):
    name = "personalization.feed.chat"
    verbose_name = "Chat"
    periodic = {"personalization.feed.chat.tasks.dispatch": 2}

    def ready(self) -> None:
        from personalization.feed.chat.receivers import answer_live_search
        from personalization.feed.finder.signals import live_search_ended

        live_search_ended.connect(answer_live_search)
