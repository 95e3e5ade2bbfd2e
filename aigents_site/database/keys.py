"""All machines of an installation sign and encrypt with one key, though they share no disk.

PostgreSQL holds the key's fingerprint. Unless AIGENTS_SECRET_KEY gives it, it holds the key too.
"""

import hashlib
from pathlib import Path

from django.conf import settings
from django.db import connection

from aigents_lib.crypto import unseal
from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_site import environment
from aigents_site.accounts.models import SharedKey
from aigents_site.files import replacing


def agree_on_key() -> None:
    """The first process to use a database decides. Later ones adopt its key or are refused."""
    if connection.vendor != "postgresql":
        return
    ours = _described(settings.SECRET_KEY)
    shared = SharedKey.objects.get_or_create(pk=1, defaults=ours)[0]
    if shared.key and not _is_given():
        settings.SECRET_KEY = shared.key
    elif shared.fingerprint != ours["fingerprint"]:
        problem = "is not the key" if _is_given() else "is not set, and must be the key"
        raise BadInputError(
            f"AIGENTS_SECRET_KEY {problem} that this database is used with. Give every machine "
            "the same. To change the key on purpose, run: aigents rekey"
        )
    elif shared.key:
        record_key(settings.SECRET_KEY)


def record_key(key: str) -> None:
    """Replace the key that the database records for the installation."""
    if connection.vendor == "postgresql":
        SharedKey.objects.update_or_create(pk=1, defaults=_described(key))


def set_held_key_aside() -> Path | None:
    """Save the key that the database holds to a file, since it may exist nowhere else."""
    held = SharedKey.objects.exclude(key__in=["", settings.SECRET_KEY]).first()
    if held is None:
        return None
    path: Path = settings.DATA_DIR / "secret-key.old"
    with replacing(path) as draft:
        draft.write_text(held.key, encoding="utf-8")
    return path


def unreadable_secrets() -> int:
    """Count the stored secrets that were encrypted with another key."""
    from crawling.leads.access import SECRETS
    from crawling.leads.models import Access
    from personalization.alerts.models import TEMPLATES, Channel

    rows = [
        *Channel.objects.values_list("sealed", *TEMPLATES),
        *Access.objects.values_list(*SECRETS),
    ]
    for steps in Access.objects.values_list("steps", flat=True):
        rows.append(tuple(step.get("sealed") for step in steps))
    return sum(not _opens(sealed) for row in rows for sealed in row if sealed)


def _opens(sealed: str) -> bool:
    try:
        unseal(sealed)
    except WorkFailedError:
        return False
    return True


def _described(key: str) -> dict[str, str]:
    fingerprint = hashlib.sha256(f"aigents.fingerprint {key}".encode(errors="replace")).hexdigest()
    return {"fingerprint": fingerprint, "key": "" if _is_given() else key}


def _is_given() -> bool:
    return bool(environment.text("AIGENTS_SECRET_KEY"))
