import pytest
from hypothesis import given
from hypothesis import strategies as st

from personalization.feed.chat.conditions import Facts, conditions_of
from personalization.feed.chat.language import PHRASES, understand
from search.errors import BadInputError


@pytest.mark.parametrize(
    ("text", "intent", "argument"),
    [
        ("What is new?", "news", ""),
        ("WHAT'S NEW", "news", ""),
        ("waht is new where price < 100?", "news", "where price < 100"),
        ("my sites add https://example.org/A.", "watch", "https://example.org/A"),
        ("watch site.example.org for a", "watch", "site.example.org for a"),
        ("My topcis add: C++ -jobs", "add topic", "C++ -jobs"),
        ("my topics add /v\\d+/ the end", "add topic", "/v\\d+/ the end"),
        ("Please, show me my topics!", "topics", ""),
        ("serach the Moon", "search", "the Moon"),
        ("remove 3", "remove", "3"),
        ("remove the topic rust", "forget topic", "rust"),
        ("check 2, please", "check", "2"),
        ("/help", "help", ""),
        ("topics are fun", "", "topics are fun"),
        ("yes but not that one", "", "yes but not that one"),
    ],
)
def test_message_is_understood(text, intent, argument):
    assert understand(text)[:2] == (intent, argument)


def test_every_phrase_means_its_own_intent():
    for intent, phrases in PHRASES.items():
        assert {understand(phrase).intent for phrase in phrases.split("|")} == {intent}


@given(st.text(max_size=60))
def test_any_text_is_understood_or_not_and_any_condition_read_or_refused(text):
    assert understand(text).intent in {"", *PHRASES}
    try:
        conditions = conditions_of(text)
    except BadInputError:
        return
    assert all(each.holds(KETTLE) in (True, False) for each in conditions)


KETTLE = Facts(
    {"text": "Red kettle, price $89, until 2026-03-03", "site": "https://shop.example/"},
    {"money": "$89", "colour": "Red", "until": "2026-03-03"},
    {
        "money": {"kind": "money", "value": 89, "currency": "USD"},
        "until": {"kind": "date", "value": "2026-03-03"},
    },
)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("where price < 100", True),
        ("where price<89", False),
        ("where price<=89", True),
        ("where the price is under $100", True),
        ("where price < 100 €", False),
        ("where money >= 1,000", False),
        ("where colour is red and until is after 1 March 2026", True),
        ("where color is not red", False),
        ("where weight < 100", False),
        ("from shop.example where price = 89", True),
        ("about toasters", False),
    ],
)
def test_condition(text, holds):
    assert all(each.holds(KETTLE) for each in conditions_of(text)) == holds
