import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile
from django.forms import model_to_dict

from crawling.models import Site
from crawling.sites import add_site, remove_site
from personalization.frame.dashboard.reports import REPORTS
from personalization.frame.hosts import SETTINGS
from personalization.frame.models import Banner, Host, VisitorSession
from tests.support.hosts import log_of

TABS = ["", "searches/", "knowledge/", "banners/", "banners/new/", "updates/", "setup/"]
TABS += ["gain/", "import/", "preview/", "delete/", *(f"{name}.csv" for name in REPORTS)]
HISTORY = log_of([["/", "/garden/pea", "/garden/kale"]] * 3 + [["/stars/mars"]] * 2)
MARKUP = "<img src=x>"


def exported(client, host, name):
    text = client.get(f"/hosts/{host.pk}/{name}.csv?days=0").content.decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text.replace(host.origin, ""))))[1:]


def test_every_page_opens_for_its_owner_alone_before_and_after_an_update(
    new_frame, signed_in, other_user
):
    def statuses():
        return {signed_in.get(f"/hosts/{new_frame.host.pk}/{tab}").status_code for tab in TABS}

    assert statuses() == {200}
    new_frame.load(HISTORY)
    new_frame.update()
    assert statuses() == {200}
    signed_in.force_login(other_user)
    assert statuses() == {404}


def test_reports_count_what_visitors_did(new_frame, signed_in):
    new_frame.load(HISTORY)
    new_frame.update()
    session = new_frame.visit("/index.html", "/stars/mars")["session"]
    new_frame.post("click", url=new_frame.website.url("/about"), session=session)

    def rows(name):
        return exported(signed_in, new_frame.host, name)

    assert [row[:2] for row in rows("entries")] == [["/", "4"], ["/stars/mars", "2"]]
    assert sorted(row[:2] for row in rows("exits")) == [["/garden/kale", "3"], ["/stars/mars", "3"]]
    assert rows("paths")[0] == ["/ /garden/pea /garden/kale", "3"]
    assert (rows("days")[0][:2], rows("days")[-1][1:]) == (
        ["2025-03-03", "5"],
        ["1", "2", "1", "0.5"],
    )
    assert ["/garden/kale", "/garden/pea", "0.6", "1.0", "1.666667"] in rows("rules")
    assert [row[1] for row in rows("patterns")] == ["3", "2"]
    assert any("telescope" in row[0] for row in rows("concepts"))


def test_what_visitors_type_stays_text_on_the_page_and_in_a_spreadsheet(frame, signed_in):
    frame.post("search", q=MARKUP), frame.post("search", q="=submarine()")
    assert MARKUP not in signed_in.get(f"/hosts/{frame.host.pk}/searches/").text
    assert exported(signed_in, frame.host, "unanswered") == [[MARKUP, "1"], ["'=submarine()", "1"]]


def test_an_owner_adds_sets_up_and_removes_a_host(signed_in, website):
    assert "not a web address" in signed_in.post("/hosts/", {"url": "ftp://x"}).text
    page = signed_in.post("/hosts/", {"url": website.url()}, follow=True)
    host = Host.objects.get()
    assert "&lt;script async src=" in page.text
    form = model_to_dict(host, SETTINGS) | {
        "quiet_hour": "",
        "pinned": "/a\r\n\r\nb",
        "accent": "red",
    }
    assert "Write a colour" in signed_in.post(f"/hosts/{host.pk}/setup/", form).text
    signed_in.post(f"/hosts/{host.pk}/setup/", form | {"accent": "#aa0000"})
    assert Host.objects.values_list("pinned", "accent").get() == (["/a", "/b"], "#aa0000")
    signed_in.post(f"/hosts/{host.pk}/import/", {"log": SimpleUploadedFile("a", HISTORY.encode())})
    assert VisitorSession.objects.count() == 5
    offer = {"title": "Offer", "target_url": "/a", "exposures": 9}
    signed_in.post(f"/hosts/{host.pk}/banners/new/", offer)
    signed_in.post(f"/hosts/{host.pk}/banners/{Banner.objects.get().pk}/", offer | {"exposures": 7})
    assert Banner.objects.get().exposures == 7
    signed_in.post(f"/hosts/{host.pk}/delete/")
    assert not any(model.objects.exists() for model in (Host, Site, Banner, VisitorSession))


def test_a_host_outlives_the_owners_watching_of_the_same_site(frame, user):
    remove_site(add_site(user, frame.host.url))
    assert frame.update().outcomes["pages"] == "unchanged"


def test_only_the_owner_previews_banners_and_nothing_is_counted(new_frame, user):
    new_frame.banner()
    assert new_frame.visit("/", preview="")["banner"] is None
    new_frame.client.force_login(user)
    assert new_frame.visit("/", preview="", headers={"Origin": "http://testserver"})["banner"]
    assert (Banner.objects.get().shown, VisitorSession.objects.count()) == (0, 0)


def test_the_api_does_what_the_pages_do(api, api_as, other_user, website):
    made = api.post("/api/v1/hosts/", {"url": website.url(), "excluded": ["/drafts/*"]}).json()
    address = f"/api/v1/hosts/{made['key']}/"
    assert made["key"] in made["tag"]
    assert api.patch(address, {"link_count": 3}).json() == made | {"link_count": 3}
    assert api.patch(address, {"url": website.url("/other")}).status_code == 400
    log = {"log": SimpleUploadedFile("a", HISTORY.encode())}
    assert api.post(f"{address}logs/", log, format="multipart").json()["visits"] == 5
    assert api.get(f"{address}reports/entries/?limit=1").json()["results"] == [
        {"page": website.url(), "visits": 3, "share": 0.6}
    ]
    assert api.post(f"{address}updates/", {"crawl": True}).status_code == 202
    assert api.get(f"{address}updates/").json() == {"results": [], "next": None}
    assert api_as(other_user).get(f"{address}reports/entries/").status_code == 404
    assert api.delete(address).status_code == 204
