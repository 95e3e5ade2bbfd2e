"""`Authorization: Token KEY`. Session cookies are not accepted, so the API needs no CSRF token."""

from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from aigents_site.accounts.models import ApiToken, User
from aigents_site.accounts.tokens import use_token


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = use_token(key)
        if token is None:
            raise AuthenticationFailed(
                "This token is unknown or revoked. Make one with: aigents token"
            )
        return token.user, token
