"""Checked entries that wait on disk until all are checked: there may be millions."""

import pickle
from collections.abc import Iterable, Iterator
from typing import IO, Any


class Spool:
    """`file` is a temporary one of our own, and nothing else is ever unpickled."""

    def __init__(self, file: IO[bytes], entries: Iterable[dict[str, Any]]) -> None:
        self._file, self._count = file, 0
        for entry in entries:
            pickle.dump(entry, file)
            self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._file.seek(0)
        for _ in range(self._count):
            yield pickle.load(self._file)
