"""What suggested topics would have matched, tried all at once on the reader's stored pages."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from personalization.feed.suggestions.models import Suggestion
from search.models import Finding, Page
from search.news.outline import Outline
from search.patterns import Matcher, compile_pattern

if TYPE_CHECKING:
    from aigents_site.accounts.models import User

SECONDS = 1.0
EXAMPLES = 3


@dataclass
class Trial:
    suggestion: Suggestion
    examples: list[Finding] = field(default_factory=list)  # unsaved, from different pages
    sentences: set[str] = field(default_factory=set)
    complete: bool = True  # every stored page was tried


def try_out(user: "User", suggestions: Sequence[Suggestion]) -> list[Trial]:
    trials = [Trial(each) for each in suggestions]
    patterns = {
        at: compile_pattern(each.value)
        for at, each in enumerate(suggestions)
        if each.kind == Suggestion.Kind.TOPIC
    }
    if not patterns:
        return trials
    matcher, deadline = Matcher(patterns), time.monotonic() + SECONDS
    sources = user.subscriptions.filter(reports_news=True).values("source")
    pages = Page.objects.readable().filter(source__in=sources).order_by("-pk")
    for page in pages.iterator(200):
        if time.monotonic() > deadline:
            return [Trial(each.suggestion, each.examples, each.sentences, False) for each in trials]
        document = page.document
        outline = Outline(document)
        for match in matcher.find([block.text for block in document.blocks], document.language):
            trial, url = trials[match.key], outline.url_of(match.block, page.url)
            is_new = match.sentence not in trial.sentences
            trial.sentences.add(match.sentence)
            shown = [example.url for example in trial.examples]
            if is_new and len(shown) < EXAMPLES and url not in shown:
                title = outline.title_of(match.block)
                example = Finding(text=match.sentence, marks=match.marks, url=url, title=title)
                trial.examples.append(example)
    return trials
