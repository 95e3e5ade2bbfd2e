from argparse import ArgumentTypeError

import pytest

from aigents_site.commands.watch import duration


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("10 min", 600), ("1.5 hours", 5400), ("2w", 14 * 86400)]
)
def test_time_is_read_in_its_unit(text, seconds):
    assert duration(text).total_seconds() == seconds


@pytest.mark.parametrize("text", ["5ms", "1 month", "1y", "-1s", ""])
def test_unknown_unit_is_refused_and_not_guessed_by_its_first_letter(text):
    with pytest.raises(ArgumentTypeError, match="10m"):
        duration(text)
