import html
import re
from datetime import timedelta

import pytest
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import strip_tags
from hypothesis import given
from hypothesis import strategies as st

from search.models import Finding
from search.templatetags.marks import marked
from search.templatetags.ui import ago, duration, web_url

offsets = st.integers(0, 30)


def test_variable_wins_where_marks_overlap():
    assert marked("<a> costs $5", [[10, 12, "p"], [4, 12, ""]]) == (
        '&lt;a&gt; <mark>costs </mark><mark class="value" title="$p">$5</mark>'
    )


@given(
    st.text("ab<>&\"'😀 ", max_size=20),
    st.lists(st.tuples(offsets, offsets, st.sampled_from(["", "x", '"><b>']))),
)
def test_any_marks_keep_the_text_and_add_only_marks(text, marks):
    unmarked = re.sub(r"</?mark[^<>]*>", "", marked(text, marks))
    assert "<" not in unmarked
    assert html.unescape(unmarked) == text


def statement(**fields):
    shown = render_to_string("search/_statement.html", {"finding": Finding(**fields)})
    return " ".join(strip_tags(shown).split())


def test_statement_shows_old_and_new_of_the_values_that_changed():
    shown = statement(
        heading="Kettles",
        text="Blue: $12",
        vars={"price": "$12", "colour": "Blue"},
        marks=[[0, 4, "colour"], [6, 9, "price"]],
        previous_text="Blue: $10",
        previous_vars={"price": "$10", "colour": "Blue"},
    )
    assert shown == "Kettles Blue: $12 colour Blue price $10 → $12"


def test_statement_without_values_shows_its_earlier_text():
    assert statement(text="Open", previous_text="Closed") == "Open Before: Closed"


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (0.2, "under a second"),
        (1.2, "1 second"),
        (90, "90 seconds"),
        (3600, "1 hour"),
        (5400, "90 minutes"),
        (200_000, "2 days"),
    ],
)
def test_durations_are_rounded_to_one_unit(seconds, words):
    assert duration(timedelta(seconds=seconds)) == words


def test_times_are_told_from_now():
    assert ">5 minutes ago<" in ago(timezone.now() - timedelta(minutes=5))
    assert ">in 1 hour<" in ago(timezone.now() + timedelta(hours=1))


def test_only_web_addresses_become_links():
    assert web_url("javascript:alert(1)") == ""
    assert web_url("https://example.org/") == "https://example.org/"


def test_terms_side_by_side_share_one_highlight():
    assert (
        marked("a b c, d", [[0, 1], [2, 3], [4, 5], [7, 8]]) == "<mark>a b c</mark>, <mark>d</mark>"
    )
