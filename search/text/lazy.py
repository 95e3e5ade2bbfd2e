"""Regexes that are compiled on first use. Some take milliseconds, and most commands need few."""

import re
from typing import Any, AnyStr, cast

_DECLARED: list["_Lazy"] = []


class _Lazy:
    def __init__(self, *arguments: Any) -> None:
        self._arguments = arguments
        _DECLARED.append(self)

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(re.compile(*self._arguments), name)
        return found


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Use it by its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], _Lazy(pattern, flags))


def compile_all() -> None:
    """For a process that forks many others, which would each compile their own."""
    for regex in _DECLARED:
        regex.search  # noqa: B018
