"""The lines of a log file, however it was compressed and encoded."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from search.errors import BadInputError

MAX_BYTES = 8 << 30
MAX_LINE = 1 << 16

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ARCHIVES = {b"PK\x03\x04": "a zip archive", b"\x28\xb5\x2f\xfd": "compressed with zstd"}


def read_lines(file: IO[bytes]) -> Iterator[str]:
    """`file` must be seekable. A line past MAX_LINE comes in pieces, which no format matches."""
    try:
        stream = _unpacked(file)
        text = io.TextIOWrapper(stream, _encoding(_head(stream)), errors="surrogateescape")
        read = 0
        while line := text.readline(MAX_LINE):
            read += len(line)
            if read > MAX_BYTES:
                raise BadInputError(f"It holds more than {MAX_BYTES >> 30} GB. Split it.")
            # Joined files have a byte-order mark inside, and a truncated log starts with NULs.
            yield line.strip("\ufeff\0\x1a \t\n")
    except (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError) as error:
        raise BadInputError(f"It is damaged or cut short: {error}.") from None


def _unpacked(file: IO[bytes]) -> Any:
    head = _head(file)
    for magic, kind in _ARCHIVES.items():
        if head.startswith(magic):
            raise BadInputError(f"It is {kind}. Unpack it first.")
    return next((use(file) for magic, use in _UNPACKERS.items() if head.startswith(magic)), file)


def _head(file: IO[bytes]) -> bytes:
    head = file.read(8)
    file.seek(0)
    return head


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if any(head) and not any(head[1::2]):
        return "utf-16-le"
    return "utf-16-be" if any(head) and not any(head[::2]) else "utf-8"
