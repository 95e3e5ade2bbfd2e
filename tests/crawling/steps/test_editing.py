import re
from dataclasses import asdict

import pytest
from django.urls import reverse

from aigents_lib.errors import BadInputError
from aigents_site.database.keys import unreadable_secrets
from crawling.leads.access import credentials_for, set_credentials
from crawling.net.steps import Step
from crawling.steps.edits import set_steps, steps_of
from tests.support.members import PASSWORD, STEPS

SIGN_IN = {"action-0": "secret", "target-0": "Password", "action-1": "click", "target-1": "Go"}


def test_api_never_shows_a_secret_and_keeps_one_that_is_left_empty(watch, api):
    site = watch().site
    address = f"/api/v1/sites/{site.pk}/steps/"
    shown = api.put(address, {"steps": [asdict(step) for step in STEPS]}, format="json")
    assert "hush" not in shown.text
    api.put(address, {"steps": shown.json()["steps"][1:]}, format="json")
    assert steps_of(site) == STEPS[1:]


def test_tab_carries_a_secret_sealed_and_only_for_its_site(watch, signed_in):
    site, other = watch().site, watch(path="/other/").site
    address = reverse("steps:site", args=[site.pk])
    shown = signed_in.post(address, SIGN_IN | {"secret-0": PASSWORD, "add": "more"}).text
    assert "hush" not in shown
    assert steps_of(site) == []

    saving = SIGN_IN | {"sealed-0": re.search(r'"sealed-0" value="(.+?)"', shown)[1], "save": ""}
    refused = signed_in.post(reverse("steps:site", args=[other.pk]), saving).text
    assert "Step 1: Enter the password." in refused
    assert "hush" not in signed_in.post(address, saving, follow=True).text
    assert steps_of(site) == [Step("secret", "Password", PASSWORD), Step("click", "Go")]


def test_steps_end_sharing_and_a_secret_makes_the_site_private(watch, other_user, website):
    mine, theirs = watch().site, watch(who=other_user).site
    set_steps(mine, STEPS[:1])
    set_credentials(mine, cookies="")
    assert (mine.source.private, credentials_for(mine.source).origin) == (False, website.origin)
    assert credentials_for(theirs.source) is None
    set_steps(mine, STEPS)
    assert mine.source.private
    set_steps(mine, [])
    assert credentials_for(mine.source) is None


def test_secret_of_another_key_is_counted_and_asked_for_again(watch, settings):
    site = watch().site
    set_steps(site, STEPS)
    settings.SECRET_KEY = "another"
    assert (unreadable_secrets(), steps_of(site)[2].value) == (1, "")
    set_steps(site, STEPS)
    assert unreadable_secrets() == 0


@pytest.mark.parametrize(
    ("step", "problem"),
    [
        (Step("dance", "Go"), "must be one of click"),
        (Step("click"), "visible text"),
        (Step("fill", "Your password", "hush"), "stored encrypted"),
        (Step("fill", "Town", "a\0"), "one line"),
        (Step("choose", "Town"), "Name the option"),
        (Step("wait"), "number of seconds"),
        (Step("wait", value="31"), "from 1 to 30"),
        (Step("more", value="all"), "from 1 to 200"),
        (Step("open", "https://elsewhere.invalid/"), "Give an address on"),
    ],
)
def test_bad_step_is_refused_by_its_number(watch, step, problem):
    with pytest.raises(BadInputError, match=f"Step 2: .*{problem}"):
        set_steps(watch().site, [STEPS[0], step])
