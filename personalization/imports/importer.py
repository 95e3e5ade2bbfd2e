"""Imports a file, for the command, the page and the API. Nothing is fetched."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_lib.storage_errors import fault_of
from aigents_lib.users import User
from personalization.imports.batches import add_rows
from personalization.imports.interests import build_profile
from personalization.imports.readers.history import COMPANIONS
from personalization.imports.readers.registry import read_file
from personalization.imports.restore import restore
from personalization.imports.result import ImportReport


def import_file(user: User, path: Path, name: str = "") -> ImportReport:
    """`name` is what to call the file in an error."""
    name = name or str(path)
    try:
        reader, contents = read_file(path)
        report = ImportReport(reader.format, skips=contents.skips)
        if contents.export:
            restore(user, contents.export, report)
        if contents.sites:
            add_rows(user, contents.sites, report)
    except IntegrityError:
        raise WorkFailedError(
            f"A site or topic of {name} was deleted during the import. Import it again."
        ) from None
    except OSError as error:
        if fault_of(error):
            raise
        raise BadInputError(f"Cannot read {name}: {error.strerror}.") from None
    except BadInputError as error:
        raise BadInputError(f"Cannot import {name}. {error}") from None
    if contents.records:
        build_profile(user, contents.records, reader.origin, report)
    return report


def import_upload(user: User, files: Sequence["UploadedFile[Any]"]) -> ImportReport:
    """Import one file. A history database may come with its write-ahead log."""
    suffixes = [
        next((end for end in (*COMPANIONS, "-shm") if str(file.name).endswith(end)), "")
        for file in files
    ]
    if suffixes.count("") != 1:
        raise BadInputError(
            "Choose one file at a time. Only a history database may bring its -wal file along."
        )
    with tempfile.TemporaryDirectory() as folder:
        for file, suffix in zip(files, suffixes, strict=True):
            with Path(folder, f"upload{suffix}").open("wb") as copy:
                copy.writelines(file.chunks())
        return import_file(user, Path(folder, "upload"), str(files[suffixes.index("")].name))
