from django.utils import timezone

from personalization.feed.chat.models import Conversation
from personalization.feed.finder.models import LiveSearch
from search.text.controls import printable


def answer_live_search(live: LiveSearch, **_: object) -> None:
    from personalization.feed.chat.actions.searches import REPLY_PREFIX, live_answer

    if live.reply_to.startswith(REPLY_PREFIX):
        asked_in = Conversation.objects.filter(pk=live.reply_to.removeprefix(REPLY_PREFIX))
        for conversation in asked_in.filter(user=live.user_id):
            conversation.messages.create(text=printable(live_answer(live)), due_at=timezone.now())
