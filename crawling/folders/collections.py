"""Adding and removing collections. Only the command line adds one: it reads the server's disk."""

import os
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from crawling.folders.files import url_of
from crawling.folders.models import Collection
from crawling.folders.tasks import LEASE
from search.deletion import discard, discard_sources
from search.models import MAX_URL_LENGTH, Source, Subscription, lock_sources
from search.signals import keep_checked_of_site


def collections_of(user: User) -> QuerySet[Collection]:
    return Collection.objects.filter(user=user).select_related("source").order_by("pk")


def collection_at(user: User, folder: Path) -> Collection | None:
    return collections_of(user).filter(source__url=url_of(_absolute(folder))).first()


@transaction.atomic
def add_collection(user: User, folder: Path) -> Collection:
    """The user's collection for the folder. Workers leave it alone while the caller reads it."""
    folder = _absolute(folder)
    url = url_of(folder)
    if not folder.is_dir():
        problem = (
            "is a file. Name the folder that holds it" if folder.exists() else "does not exist"
        )
        raise BadInputError(f"{url.removeprefix('file://')} {problem}.")
    if folder == settings.DATA_DIR.resolve():
        raise BadInputError("That is Aigents' own data folder. Name a folder of documents.")
    if len(url.encode()) > MAX_URL_LENGTH:
        raise BadInputError(f"A folder's path may have {MAX_URL_LENGTH:,} bytes.")
    collection = collection_at(user, folder)
    if collection is None:
        title = url.rpartition("/")[2][:300]
        source = Source.objects.create(url=url, title=title, owner=user, private=True)
        collection = Collection.objects.create(
            user=user, source=source, raw_path=os.fsencode(folder)
        )
    Collection.objects.filter(pk=collection.pk).update(due_at=timezone.now() + LEASE)
    return collection


@transaction.atomic
def remove_collection(collection: Collection, *, checked_too: bool = False) -> None:
    """Its pages and unchecked findings go with it. The files stay."""
    lock_sources([collection.source_id])
    if not checked_too:
        keep_checked_of_site(collection)
    discard(Subscription.with_deleted.filter(pk=collection.pk), catch_up_from=None)
    discard_sources([collection.source_id], collection.user_id)


def _absolute(folder: Path) -> Path:
    return Path(os.path.realpath(folder))
