"""The chat page, and the settings tab that links chat apps."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from aigents_lib.requests import UserRequest
from personalization.chat import codes
from personalization.chat.models import MAX_LENGTH, Conversation, Inbox

SHOWN = 40
EXAMPLES = ["what is new?", "what are my sites?", "what are my topics?", "help"]


class MessageForm(forms.Form):
    text = forms.CharField(max_length=MAX_LENGTH)


def chat(request: UserRequest) -> HttpResponse:
    from personalization.chat import dialogue

    form = MessageForm(request.POST or None)
    if form.is_valid():
        dialogue.say(request.user, form.cleaned_data["text"])
        return redirect("chat:index")
    conversation = dialogue.direct_conversation(request.user)
    dialogue.take_late_answers(conversation)
    searching = request.user.live_searches.filter(finished_at=None).exclude(reply_to="")
    context = {
        "form": form,
        # Asked before the messages, or an answer that arrives between the two would not show.
        "searching": searching.exists(),
        "history": list(conversation.messages.order_by("-pk")[:SHOWN]),
        "examples": EXAMPLES,
    }
    return render(request, "chat/index.html", context)


@never_cache
def links(request: UserRequest) -> HttpResponse:
    inboxes = Inbox.objects.in_bulk()
    wants_code = request.method == "POST" and settings.TELEGRAM_TOKEN
    context = {
        "has_telegram": bool(settings.TELEGRAM_TOKEN),
        "has_mail": bool(settings.IMAP_URL),
        "telegram": inboxes.get(Conversation.TELEGRAM),
        "mailbox": inboxes.get(Conversation.EMAIL),
        "code": codes.new_code(request.user) if wants_code else "",
        "lifetime": codes.LIFETIME,
        "chats": request.user.conversations.filter(medium=Conversation.TELEGRAM).order_by("pk"),
    }
    return render(request, "chat/links.html", context, status=201 if wants_code else 200)


@require_POST
def unlink(request: UserRequest, pk: int) -> HttpResponse:
    get_object_or_404(request.user.conversations, medium=Conversation.TELEGRAM, pk=pk).delete()
    messages.success(request, "That chat can no longer act as you.")
    return redirect("chat:links")
