"""What pages share: asking before a deletion, and showing a refusal after a redirect."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from aigents_lib.errors import BadInputError

View = TypeVar("View", bound=Callable[..., HttpResponse])


def confirmation(
    request: HttpRequest, question: str, effect: str, action: str, back: str, **more: object
) -> HttpResponse:
    """A page whose button, labelled `action`, posts to the same URL. Cancel leads `back`."""
    context = {"question": question, "consequence": effect, "action": action, "back": back}
    return render(request, "confirm.html", context | more)


def repeatable(view: View) -> View:
    """For a form that is meant to be sent again unchanged, such as "Crawl now" after Back."""
    vars(view)["repeatable"] = True
    return view


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """A refusal ends the block and is shown on the next page."""
    try:
        yield
    except BadInputError as error:
        messages.error(request, str(error))
