"""One-time links that set a password: the owner's first, an invitation, a reset.

Nothing is stored. A link signs the account's password hash and last sign-in, so using it, or
signing in, ends every link to that account.
"""

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator

from aigents_site.accounts.models import User
from search.errors import BadInputError


def password_link(user: User) -> str:
    if not user.is_active:
        raise BadInputError(f'The account "{user}" is disabled. Enable it in the admin first.')
    # Spelled out, since reverse() would load every view for one line of output.
    token = default_token_generator.make_token(user)
    return f"{settings.PUBLIC_URL}/set-password/{user.pk}/{token}/"


def holder_of(pk: int, token: str) -> User | None:
    user = User.objects.filter(pk=pk, is_active=True).first()
    return user if default_token_generator.check_token(user, token) else None
