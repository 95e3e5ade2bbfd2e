"""Saves the sites that are its arguments, with one topic for all, and crawls nothing."""

import sys

from aigents_site.store import open_store

open_store()

from django.db import transaction  # noqa: E402

from aigents_site.accounts.users import user_named  # noqa: E402
from crawling.sites import add_site  # noqa: E402
from search.topics import save_topic  # noqa: E402

user = user_named(None)
with transaction.atomic():
    save_topic(user, "price $money")
    for url in sys.argv[1:]:
        add_site(user, url)
