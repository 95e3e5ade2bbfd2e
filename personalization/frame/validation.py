"""A model's own checks, as the error that pages, the API and commands all know how to show."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db.models import Model

from search.errors import BadInputError


def validate(row: Model, fields: Collection[str]) -> None:
    try:
        row.clean_fields(exclude=[f.name for f in row._meta.fields if f.name not in fields])
    except ValidationError as error:
        problems = (f"{name}: {messages[0]}" for name, messages in error.message_dict.items())
        raise BadInputError(" ".join(problems)) from None
