import pytest
from django.forms import model_to_dict

from aigents_lib.errors import BadInputError
from crawling.groups.actions import act_on
from crawling.models import Site
from crawling.sites import add_site, remove_site
from personalization.frame.hosts import SETTINGS
from personalization.frame.models import Banner, Host
from search.models import Source
from tests.support.stored import HOSTILE, is_inert

HOSTS, BANNERS = "/admin/frame/host/", "/admin/frame/banner/"
DEFAULTS = {name: value or "" for name, value in model_to_dict(Host(), SETTINGS).items()}


def test_a_host_is_added_changed_updated_and_removed_with_its_site(admin_client, user):
    assert admin_client.get(f"{HOSTS}add/").status_code == 200
    admin_client.post(f"{HOSTS}add/", DEFAULTS | {"url": "shop.example", "user": user.pk})
    host = Host.objects.get(user=user, site__source__url="https://shop.example/")
    page = f"{HOSTS}{host.pk}/change/"
    admin_client.post(page, DEFAULTS | {"pinned": "offers", "heading": HOSTILE})
    assert is_inert(admin_client.get(page))
    refused = admin_client.post(page, DEFAULTS | {"pinned": "https://other.example/"}, follow=True)
    assert "is not a page of" in refused.text
    admin_client.post(HOSTS, {"action": "update_now", "_selected_action": host.pk})
    host.refresh_from_db()
    assert (host.pinned, host.update_wanted) == (["/offers"], True)
    removal = {"action": "delete_selected", "_selected_action": host.pk}
    assert "Are you sure" in admin_client.post(HOSTS, removal).text
    admin_client.post(HOSTS, removal | {"post": "yes"})
    assert not Source.objects.exists()


def test_visitors_see_a_banners_changes_at_once(admin_client, new_frame):
    assert new_frame.visit("/")["banner"] is None
    fields = {"title": "Sale", "target_url": "/about", "exposures": 9}
    fields["starts_at"] = "2025-03-01T09:00"
    admin_client.post(f"{BANNERS}add/", fields | {"host": new_frame.host.pk})
    assert new_frame.visit("/")["banner"]["target_url"] == new_frame.website.url("/about")
    banner = Banner.objects.get(starts_at__year=2025)
    page = f"{BANNERS}{banner.pk}/"
    admin_client.post(f"{page}change/", fields | {"title": HOSTILE})
    assert new_frame.visit("/")["banner"]["title"] == Banner.objects.get(shown=2).title != "Sale"
    assert all(is_inert(admin_client.get(each)) for each in (BANNERS, f"{page}change/"))
    admin_client.post(f"{page}delete/", {"post": "yes"})
    assert new_frame.visit("/")["banner"] is None


def test_a_hosts_site_cannot_be_deleted_anywhere(frame, user, admin_client, signed_in, api):
    site, sites = frame.host.site, "/admin/crawling/site/"
    chosen = [site.pk, add_site(user, frame.website.url("/about")).pk]
    action = {"action": "delete_selected", "_selected_action": chosen}
    answers = [
        admin_client.get(f"{sites}{site.pk}/delete/", follow=True),
        admin_client.post(f"{sites}{site.pk}/delete/", {"post": "yes"}, follow=True),
        admin_client.post(sites, action, follow=True),
        admin_client.post(sites, action | {"post": "yes"}, follow=True),
    ]
    assert all("Delete the host instead" in answer.text for answer in answers)
    assert signed_in.post(f"/sites/{site.pk}/remove/").status_code == 404
    assert api.delete(f"/api/v1/sites/{site.pk}/").status_code == 404
    assert act_on(user, [site.pk], "remove") == 0
    with pytest.raises(BadInputError, match="Delete the host instead"):
        remove_site(site)
    assert Site.objects.count() == 2
    assert frame.post("search", q="telescope").json()["results"]


def test_a_refused_host_or_banner_keeps_what_was_typed(admin_client, frame):
    page = admin_client.post(
        f"{HOSTS}{frame.host.pk}/change/", DEFAULTS | {"pinned": "/about", "excluded": "/about"}
    ).text
    assert "an exclusion overrules a pin" in page
    assert "/about</textarea>" in page
    banner = {"host": frame.host.pk, "title": "Sale", "target_url": "ftp://x", "exposures": 9}
    page = admin_client.post(f"{BANNERS}add/", banner).text
    assert 'value="Sale"' in page
    assert f"selected>{frame.host.url} (ada)" in page
