"""The lines of a log file, however it was compressed and encoded."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from crawling.translators.encodings import PRESCAN_BYTES, wide_or_marked
from search.errors import BadInputError

MAX_BYTES = 8 << 30
MAX_LINE = 1 << 16
_MOST_LAYERS = 3


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    logs = [x for x in archive.infolist() if not (x.is_dir() or x.filename.startswith("__MACOSX"))]
    if len(logs) != 1 or logs[0].flag_bits & 1:
        raise BadInputError("It is a zip archive of several files, or encrypted. Unpack it first.")
    return archive.open(logs[0])


_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"PK\x03\x04": _only_member,
}
_ZSTD = b"\x28\xb5\x2f\xfd"
_DAMAGE = (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def read_lines(file: IO[bytes]) -> Iterator[str]:
    """`file` must be seekable. A line past MAX_LINE comes in pieces, which no format matches."""
    try:
        stream = _unpacked(file)
        encoding = wide_or_marked(_head(stream)) or "utf-8"
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        read = 0
        while line := text.readline(MAX_LINE):
            read += len(line)
            if read > MAX_BYTES:
                raise BadInputError(f"It holds more than {MAX_BYTES >> 30} GB. Split it.")
            # Joined files have a byte-order mark inside, and a truncated log starts with NULs.
            yield line.strip("\ufeff\0\x1a \t\n")
    except (*_DAMAGE, NotImplementedError) as error:
        raise BadInputError(f"It is damaged or cut short: {error}.") from None


def _unpacked(file: Any) -> Any:
    """A download, or a second rotation, may have packed a packed log again."""
    for _ in range(_MOST_LAYERS):
        head = _head(file)
        if head.startswith(_ZSTD):
            raise BadInputError("It is compressed with zstd. Unpack it first.")
        unpack = next((use for magic, use in _UNPACKERS.items() if head.startswith(magic)), None)
        if unpack is None:
            break
        file = unpack(file)
    return file


def _head(file: IO[bytes]) -> bytes:
    head = file.read(PRESCAN_BYTES)
    file.seek(0)
    return head
