"""A running `aigents serve`, and a client of the API."""

import pytest


@pytest.fixture
def api_as(db):
    from rest_framework.test import APIClient

    from aigents_site.accounts.tokens import new_token

    return lambda user: APIClient(HTTP_AUTHORIZATION=f"Token {new_token(user, 'Tests')}")


@pytest.fixture
def api(api_as, user):
    return api_as(user)
