"""A file that was handed to us, read no further than a reader asks."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from crawling.translators import decode
from search.errors import BadInputError

MOST_JSON_BYTES = 256 * 2**20
MOST_TEXT_BYTES = 64 * 2**20
_HEAD_BYTES = 16_384


@dataclass
class Given:
    path: Path

    @cached_property
    def head(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(_HEAD_BYTES)

    @cached_property
    def opening(self) -> str:
        """The start of its text, in lower case."""
        return decode(self.head, "text/plain").lstrip("\ufeff \t\r\n").lower()

    @cached_property
    def text(self) -> str:
        return self._decoded(MOST_TEXT_BYTES, "" if self.opening.startswith("<") else "text/plain")

    @cached_property
    def json(self) -> dict[str, Any]:
        """Its object, or an empty one if it is no JSON."""
        if not self.opening.startswith("{"):
            return {}
        return parse_json(self._decoded(MOST_JSON_BYTES, "text/plain"))

    def _decoded(self, limit: int, content_type: str) -> str:
        if self.path.stat().st_size > limit:
            raise BadInputError(f"It is larger than {limit >> 20} MB, the limit for its kind.")
        return decode(self.path.read_bytes(), content_type).lstrip("\ufeff")


def parse_json(source: str | bytes) -> dict[str, Any]:
    try:
        parsed = json.loads(source)
    except json.JSONDecodeError as error:
        raise BadInputError(f"Its JSON is broken at line {error.lineno}: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise BadInputError("Its JSON is damaged or nested too deeply.") from None
    return parsed if isinstance(parsed, dict) else {}


def objects_in(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
