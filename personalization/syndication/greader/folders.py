"""A reader app's folders: a site is in those of its tags, or else in the one for sites."""

from collections import defaultdict
from functools import cached_property

from aigents_lib.users import User
from personalization.syndication.formats import markup_safe
from search.models import Tag

TOPICS, SITES, PEOPLE = FIXED = "Topics", "Sites", "People"


class Folders:
    def __init__(self, user: User) -> None:
        self._user = user

    def of(self, kind: str, pk: int) -> list[str]:
        """`kind` is the subscription's fixed folder."""
        return self._of_sites.get(pk, [SITES]) if kind == SITES else [kind]

    def tag(self, folder: str) -> Tag | None:
        return self._tags.get(folder)

    @cached_property
    def _tags(self) -> dict[str, Tag]:
        return {markup_safe(tag.name): tag for tag in self._user.tags.all()}

    @cached_property
    def _of_sites(self) -> dict[int, list[str]]:
        folders = defaultdict(list)
        for site, name in self._user.tags.values_list("sites", "name"):
            folders[site].append(markup_safe(name))
        return folders
