"""Plain words for the patterns that Aigents writes for a user who picks a choice."""

import re

_CHOICES = {
    "@item price $money": "Any change of price",
    '@item "in stock"': "Back in stock",
}
_BELOW = re.compile(r"@item price \$money<([\d.]+)")
_TERM = r"""(?:[^\W_]+|"[^"\\*]+")"""
_ALL = rf"(?:{_TERM}|\({_TERM}(?: {_TERM})+\))"
_WORDS = re.compile(rf"({_ALL}|\{{{_ALL}(?: {_ALL})+\}})((?: -{_TERM})*)")


def in_words(pattern: str, *, word_forms: bool, tells_gone: bool) -> str:
    """Any other pattern stays as its author wrote it."""
    if pattern == "@item":
        return "New items, and those that go" if tells_gone else "New items"
    if below := _BELOW.fullmatch(pattern):
        return f"Price below {below[1]}"
    rest = pattern.removeprefix("@item ")
    if word_forms and (found := _WORDS.fullmatch(rest)):
        words = " or ".join(" ".join(_terms(each)) for each in re.findall(_ALL, found[1]))
        words += f", without {' or '.join(_terms(found[2]))}" if found[2] else ""
        return words if rest == pattern else f"Items with {words}"
    return _CHOICES.get(pattern, pattern)


def _terms(text: str) -> list[str]:
    return [each if " " in each else each.strip('"') for each in re.findall(_TERM, text)]
