import re

from personalization.feed.chat.turn import Turn, required
from personalization.feed.finder import live, saving, tiers
from personalization.feed.finder.models import LiveSearch
from search.errors import BadInputError
from search.index.results import Results

HITS = 8
REPLY_PREFIX = "chat:"
# A bare "in node.js" is part of a query, so a bare host must end as hosts commonly do.
_IN_SITE = re.compile(
    r"(.*?) ?\b(?:in|on|at) (https?://\S+|www\.\S+|[\w.-]+:\d+\S*"
    r"|[\w.-]+\.(?!js\b|py\b|md\b|txt\b|pdf\b|html?\b)[a-z]{2,}(?:/\S*)?)",
    re.IGNORECASE,
)


def search(turn: Turn, argument: str) -> str:
    found = _IN_SITE.fullmatch(required(argument, "What shall I search for?"))
    turn.state["query"] = query = found[1] if found else argument
    if not found:
        return _listed(tiers.search(turn.user, query, limit=HITS))
    if not query:
        raise BadInputError(f'Say what to look for: "search WORDS in {found[2][:80]}".')
    if turn.in_place:
        return live_answer(live.search_live_now(turn.user, found[2], query, live.DEFAULT_SECONDS))
    reply_to = f"{REPLY_PREFIX}{turn.conversation.pk}"
    started = live.start_live_search(turn.user, found[2], query, reply_to=reply_to)
    return f"Searching {started.url} now. I will answer here within {started.seconds} seconds."


def save_search(turn: Turn, _: str) -> str:
    if not turn.state.get("query"):
        raise BadInputError("Search for something first.")
    return f"Saved as the topic: {saving.save_search(turn.user, turn.state['query'])}"


def live_answer(ended: LiveSearch) -> str:
    return f"{ended.query}, in {ended.url}\n{_listed(live.results_of(ended, HITS))}"


def _listed(results: Results) -> str:
    # Not numbered: "check 2" keeps meaning the second finding that was listed.
    lines = [
        "\n   ".join([f"• {hit.title or hit.url}", hit.snippet, hit.url + hit.anchor])
        for hit in results.hits
    ] or ["Nothing was found."]
    if results.total > len(results.hits):
        lines.append(
            f"These are the best of {'' if results.complete else 'over '}{results.total:,}."
        )
    if results.suggestion:
        lines.append(f"Did you mean: {results.suggestion}")
    return "\n".join(filter(None, [*lines, results.notice]))
