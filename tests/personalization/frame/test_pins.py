import pytest
from django.forms import model_to_dict

from aigents_lib.errors import BadInputError
from crawling.crawler.runner import run_due
from personalization.frame.hosts import SETTINGS, add_host, known_pages, restore_pins, update_host
from personalization.frame.models import Host
from personalization.frame.paths import exclusion
from personalization.imports.exporter import as_json
from personalization.imports.importer import import_file
from tests.support.hosts import Frame, fill
from tests.support.website import Reply, html


def save(client, host, **changes):
    host = Host.objects.get(pk=host.pk)
    form = {name: value or "" for name, value in model_to_dict(host, SETTINGS).items()}
    form |= {name: "\n".join(form[name]) for name in ("pinned", "excluded")}
    form |= {name: 0 for name in SETTINGS if getattr(host, name) == 0}
    return client.post(f"/hosts/{host.pk}/setup/", form | changes, follow=True).text


def states(frame):
    return [pin[1:] for pin in known_pages(Host.objects.get(pk=frame.host.pk)).pins()]


def test_a_typo_is_refused_with_the_nearest_page_and_stays_typed(frame, signed_in, api):
    page = save(signed_in, frame.host, pinned="/about\n/garden/tomatoe")
    assert "/garden/tomatoe is no page of the site" in page
    assert "The nearest page is /garden/tomato<" in page
    assert "/about\n/garden/tomatoe</textarea>" in page
    assert api.patch(f"/api/v1/hosts/{frame.host.key}/", {"pinned": ["/x"]}).status_code == 400
    assert Host.objects.get().pinned == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=403), "no page of the site.*403"),
        (Reply(status=500), "cannot be read.*500"),
        (Reply(b"\x89PNG\r\n\x1a\n" + bytes(99), headers={"Content-Type": "image/png"}), "be read"),
        (Reply(status=301, headers={"Location": "/stars/mars"}), "/stars/mars, which is excluded"),
    ],
)
def test_a_pin_that_would_do_nothing_is_refused(frame, reply, cause):
    frame.website["/new"] = reply
    with pytest.raises(BadInputError, match=cause):
        update_host(frame.host, pinned=["/new"], excluded=["/stars/"])


@pytest.mark.parametrize("crawled", [False, True])
def test_a_pin_outside_the_folder_is_refused(user, website, client, crawled):
    fill(website)
    website["/garden/"] = html('<a href="pea">Peas</a>')
    frame = Frame(user, website, client, "/garden/")
    if crawled:
        frame.crawl()
    with pytest.raises(BadInputError, match="outside the host's folder, /garden/") as refusal:
        update_host(frame.host, pinned=["/pea"] if not crawled else ["/gardn/pea"])
    assert ("nearest page is /garden/pea" in str(refusal.value)) is crawled


def test_an_unlinked_page_is_offered_after_the_crawl_that_its_pin_asks_for(frame, work_off):
    frame.website["/offer"] = html("<p>Half price.</p>")
    frame.website["/old"] = Reply(status=301, headers={"Location": "/offer"})
    assert update_host(frame.host, pinned=["/old"]).pinned == ["/offer"]
    assert states(frame)[0][0] == "waiting"
    run_due()
    assert (states(frame), frame.links("/")[0]) == ([("offered", "")], "/offer")


def test_no_pin_is_fetched_in_a_transaction(frame, admin_client):
    frame.website["/offer"] = html("<p>Half price.</p>")
    frame.website.take_paths()
    add_host(frame.host.user, frame.host.url, pinned=["/offer"])
    form = {name: getattr(frame.host, name) for name in SETTINGS}
    form |= {"pinned": "/offer\n/typo", "excluded": "", "origins": "", "quiet_hour": ""}
    page = admin_client.post(f"/admin/frame/host/{frame.host.pk}/change/", form, follow=True)
    assert "not offered now (2)" in page.text
    assert frame.website.take_paths() == []


def test_an_import_keeps_pins_that_cannot_be_offered(new_frame, other_user, tmp_path):
    new_frame.host.revise(pinned=["/garden/kale"], excluded=["/garden/"])
    new_frame.banner()
    (tmp_path / "export.json").write_text("".join(as_json(new_frame.host.user)))
    import_file(other_user, tmp_path / "export.json")
    host = other_user.hosts.get()
    assert (host.pinned, host.banners.count()) == (["/garden/kale"], 1)


def test_a_pinned_page_that_returns_with_noindex_is_not_found_without_its_pin(frame):
    frame.website["/offer"] = offer = html("<p>Half price.</p>")
    update_host(frame.host, pinned=["/offer"])
    frame.crawl()
    del frame.website["/offer"]
    frame.crawl()
    frame.website["/offer"] = Reply(offer, headers={"X-Robots-Tag": "noindex"})
    restore_pins(frame.host, ["/offer"])
    assert frame.post("search", words="half price").json()["total"] == 1
    update_host(frame.host, pinned=[])
    assert frame.post("search", words="half price").json()["total"] == 0


def test_a_pin_made_before_the_first_crawl_is_judged_after_it(new_frame, signed_in):
    assert "not offered now (2)" in save(signed_in, new_frame.host, pinned="/about\n/abuot")
    assert new_frame.website.take_paths() == []
    new_frame.host.refresh_from_db()
    new_frame.update()
    good, (state, cause) = states(new_frame)
    assert (good, state) == (("offered", ""), "not offered")
    assert "404" in cause
    assert cause.endswith("nearest page is /about")


def test_a_pin_whose_page_has_gone_says_so_blocks_no_saving_and_returns(frame, signed_in):
    frame.website["/offer"] = offer = html("<p>Half price.</p>")
    update_host(frame.host, pinned=["/offer"])
    frame.crawl()
    del frame.website["/offer"]
    frame.crawl()
    page = save(signed_in, frame.host, link_count=3)
    assert "Not offered" in page
    assert Host.objects.values_list("link_count", "pinned").get() == (3, ["/offer"])
    frame.website["/offer"] = offer
    frame.crawl()
    assert frame.links("/")[0] == "/offer"


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [
        ("/d/a/", "/d/a/ /d/a/b /d/a/b/c?x=1"),
        ("/d/a", "/d/a/ /d/a/b /d/a/b/c?x=1"),
        ("/d/a/*", "/d/a/ /d/a/b /d/a/b/c?x=1"),
        ("*/b/", "/d/a/b /d/a/b/c?x=1"),
        ("/d/a/index.html", "/d/a/"),
        ("/d/", "/d/"),
        ("/d/a/b/c?x=2", ""),
    ],
)
def test_a_folder_is_excluded_with_what_is_below_it(pattern, covered):
    paths = ["/d/", "/d/a/", "/d/a/b", "/d/a/b/c?x=1", "/d/ab"]
    assert list(filter(exclusion([pattern], "/d/"), paths)) == covered.split()


def test_each_exclusion_says_how_many_pages_it_covers(frame, signed_in, api):
    page = save(signed_in, frame.host, excluded="/garden/\n/abuot")
    assert "6 pages" in page
    assert "Exclusions that cover no page (1): /abuot" in page
    assert not any(path.startswith("/garden") for path in frame.links("/garden/pea"))
    assert api.get(f"/api/v1/hosts/{frame.host.key}/reports/exclusions/").json()["results"] == [
        {"exclusion": "/garden/", "pages": 6, "hint": ""},
        {"exclusion": "/abuot", "pages": 0, "hint": "Did you mean /about?"},
    ]
