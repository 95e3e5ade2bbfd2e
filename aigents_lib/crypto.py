"""Secrets that must be used again, such as a site's password, encrypted for the database."""

import base64
import json
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.crypto import salted_hmac

from aigents_lib.errors import WorkFailedError

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


def seal(value: object, password: str = "") -> str:
    """With a `password`, the secret key alone does not open it."""
    return _cipher(password).encrypt(json.dumps(value).encode()).decode()


def unseal(sealed: str, password: str = "") -> Any:
    from cryptography.fernet import InvalidToken

    try:
        return json.loads(_cipher(password).decrypt(sealed))
    except InvalidToken:
        raise WorkFailedError(
            "A stored secret was encrypted with another secret key. Enter it again."
        ) from None


def _cipher(password: str) -> "Fernet":
    from cryptography.fernet import Fernet

    key = salted_hmac("aigents.secrets", password, settings.SECRET_KEY, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
