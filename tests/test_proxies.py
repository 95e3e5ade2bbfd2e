"""Whatever Aigents sends takes the proxy that the operator or a site's user named."""

import json
import re
import socket
import ssl
import subprocess
from io import BytesIO
from ipaddress import ip_network

import pytest
from django.urls import reverse
from PIL import Image

from aigents_lib.errors import BadInputError, WorkFailedError
from crawling.crawler.runner import crawl_now
from crawling.images.cache import fetch_batch
from crawling.images.links import image_path
from crawling.images.models import CachedImage
from crawling.leads.access import set_credentials, set_rendering
from crawling.leads.models import Access
from crawling.net.connectors import client_context
from crawling.net.fetcher import fetch_now
from crawling.net.messages import Credentials, FetchError, Request
from crawling.sites import remove_site, sites_of
from personalization.alerts.channels import add_channel, send_test
from personalization.chat.mail import open_mailbox
from personalization.searches.live import search_live_now
from tests.support.fetching import failure_of, redirect
from tests.support.imap import running_imap
from tests.support.mailbox import confirmed_mailbox
from tests.support.programs import require
from tests.support.proxies import EXIT, PASSWORD
from tests.support.servers import free_port
from tests.support.website import Reply, html

KINDS = pytest.mark.parametrize("scheme", ["http", "socks5", "socks5h"])
KETTLE = html("<p>The kettle is back.")


@pytest.fixture
def use(settings, monkeypatch):
    """Sets variables, and reads them as the settings do."""
    from aigents_site import environment

    def use(**variables):
        for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"):
            monkeypatch.delenv(name.lower(), raising=False)
            monkeypatch.setenv(name, variables.get(name, ""))
        settings.PROXIES = environment.proxies()
        settings.NO_PROXY = variables.get("NO_PROXY", "").split(",")

    return use


@pytest.fixture
def lookups(monkeypatch):
    """Names under .example, of which only inside.example exists. No resolver is asked."""
    asked, real = [], socket.getaddrinfo

    def getaddrinfo(host, *args, **options):
        if host.endswith((".example", ".internal")):
            asked.append(host)
            if host != "inside.example":
                raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
            host = "127.0.0.2"
        return real(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return asked


def callers(website):
    return {hit.caller for hit in website.hits}


def picture():
    Image.new("RGB", (300, 300), "teal").save(out := BytesIO(), "PNG")
    return Reply(out.getvalue(), content_type="image/png")


@pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http"), ("all_proxy", "socks5h")])
def test_commands_honour_the_variables(aigents, website, start_proxy, variable, scheme):
    website["/"] = KETTLE
    env = {variable: start_proxy(scheme), "no_proxy": "", "NO_PROXY": ""}
    assert aigents.json("watch", website.url(), "--topic", "kettle", **env)
    assert callers(website) == {EXIT}
    website.take_paths()
    aigents.json("crawl", **env | {"NO_PROXY": "a.example, 127.0.0.0/8"})
    assert callers(website) == {"127.0.0.1"}


@KINDS
def test_pages_images_and_alerts_take_the_proxy(
    scheme, use, start_proxy, website, watch, client, user
):
    use(ALL_PROXY=start_proxy(scheme))
    website["/"], website["/photo"], website["/hook"] = KETTLE, picture(), "ok"
    assert watch("kettle").texts() == ["The kettle is back."]
    assert client.get(image_path(website.url("/photo"))).status_code == 200
    send_test(add_channel(user, website.url("/hook")))
    assert callers(website) == {EXIT}


def test_browser_takes_the_proxy(use, start_proxy, website, watch):
    require("chromium", "chromium")
    use(ALL_PROXY=start_proxy("socks5"))
    website["/"] = html("<p id=out></p><script src=/app.js></script>")
    website["/app.js"] = Reply("out.append('The kettle is drawn.')", content_type="text/javascript")
    watched = watch("kettle")
    set_rendering(watched.site, True)
    assert watched.texts() == ["The kettle is drawn."]
    assert callers(website) == {EXIT}


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_tls_goes_through_and_is_verified(scheme, use, start_proxy, website, tmp_path, request):
    make = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    options = [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([require("openssl", "openssl"), *options], cwd=tmp_path, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    website.secure(context)
    website["/"] = "secure"
    use(HTTPS_PROXY=start_proxy(scheme))
    assert failure_of(website.url()).kind == "tls"
    request.addfinalizer(client_context.cache_clear)
    client_context().load_verify_locations(tmp_path / "cert")
    assert fetch_now(Request(website.url())).body == b"secure"
    assert callers(website) == {EXIT}


def test_mail_takes_all_proxy(use, start_proxy, user, mailbox, settings, monkeypatch):
    # A mail server on this machine would be reached directly.
    monkeypatch.setattr("crawling.net.tunnels.LOOPBACK_NAMES", ())
    proxy = start_proxy("socks5h")
    channel = confirmed_mailbox(user, "ada@example.org")
    with running_imap() as imap:
        settings.IMAP_URL = imap.url
        use(ALL_PROXY=proxy)
        send_test(channel)
        with open_mailbox() as box:
            assert proxy.endswith(f":{box.sock.getpeername()[1]}")
    use(ALL_PROXY=proxy.replace(PASSWORD, "wrong"))
    with pytest.raises(WorkFailedError, match="the proxy in ALL_PROXY"):
        send_test(channel)
    assert len(mailbox.mails) == 1


@KINDS
def test_address_rule_holds_for_the_destination_and_not_for_the_operators_proxy(
    scheme, use, start_proxy, make_website, settings, user
):
    allowed, refused = make_website("127.0.0.2"), make_website()
    allowed["/"], allowed["/away"] = "open", redirect(refused.url(), 307)
    settings.ALLOW_NETWORKS = [ip_network("127.0.0.2/32")]
    use(ALL_PROXY=start_proxy(scheme))
    assert fetch_now(Request(allowed.url())).body == b"open"
    for url in (refused.url(), f"http://localhost:{refused.port}/", allowed.url("/away")):
        assert failure_of(url).kind == "address"
        with pytest.raises(WorkFailedError, match="AIGENTS_ALLOW_NETWORKS"):
            send_test(add_channel(user, url))
    assert refused.hits == []


def test_http_proxy_gets_names_unknown_here_unless_they_are_local(use, website, lookups, settings):
    settings.ALLOW_NETWORKS = []
    use(HTTP_PROXY=website.origin)
    website["http://shop.example/"] = "from afar"
    assert fetch_now(Request("http://shop.example/")).body == b"from afar"
    website.take_paths()
    assert failure_of("http://inside.example/").kind == "address"
    assert failure_of("http://wiki.internal/").kind == "dns"
    assert website.hits == []


def test_socks5_gets_the_checked_address_and_socks5h_the_name(lookups):
    from crawling.net.proxies import parse_proxy
    from crawling.net.tunnels import destination

    assert destination(parse_proxy("socks5h://127.0.0.1"), "inside.example") == "inside.example"
    assert lookups == []
    assert destination(parse_proxy("socks5://127.0.0.1"), "inside.example") == "127.0.0.2"


@KINDS
def test_failing_proxy_is_named_and_never_passed_by(scheme, use, start_proxy, website, user):
    channel = add_channel(user, website.url())
    for proxy in (f"{scheme}://127.0.0.1:{free_port()}", start_proxy(scheme).replace("ada", "eve")):
        use(HTTP_PROXY=proxy)
        why = str(failure_of(website.url(), obey_robots=False))
        assert "the proxy in HTTP_PROXY" in why or "401" in why  # Tinyproxy says 401 for 407
        with pytest.raises(WorkFailedError, match=r"the proxy in HTTP_PROXY|status 40") as caught:
            send_test(channel)
        assert PASSWORD not in why + str(caught.value)
    assert website.hits == []


def test_proxy_is_not_told_a_secure_sites_credentials(use, website, lookups):
    use(HTTPS_PROXY=website.origin)
    credentials = Credentials("https://shop.example", {"X-Key": "secret"}, {"s": "secret"})
    with pytest.raises(FetchError, match="HTTPS_PROXY answered 404"):
        fetch_now(Request("https://shop.example/"), credentials)
    assert website.hits[0].method == "CONNECT"
    assert "secret" not in str(website.hits)


@pytest.mark.parametrize(
    ("entry", "direct", "proxied"),
    [
        ("shop.example", "www.shop.example", "workshop.example"),
        (".Shop.example", "shop.example", "example"),
        ("*.shop.example:80", "a.shop.example", "shop.example.org"),
        ("10.0.0.0/8", "10.1.2.3", "11.1.2.3"),
        ("[::1]:80", "::1", "::2"),
        ("a.example:81,b.example", "b.example", "a.example"),
    ],
)
def test_no_proxy_takes_domains_ports_and_networks(use, entry, direct, proxied):
    from crawling.net.proxies import operators_proxy

    use(HTTP_PROXY="proxy.example:3128", NO_PROXY=entry)
    assert operators_proxy("http", direct, 80) is None
    assert operators_proxy("http", proxied, 80).port == 3128


@pytest.mark.parametrize("value", ["ftp://h", "http://a:hush/hush@h", "socks5://h:x", "http://"])
def test_unreadable_variable_is_refused_by_name(use, value):
    with pytest.raises(BadInputError, match="HTTPS_PROXY must look like") as caught:
        use(HTTPS_PROXY=value)
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize("scheme", ["http", "socks5h"])
def test_sites_own_proxy_carries_its_pages_images_and_searches(
    scheme, start_proxy, website, make_website, signed_in, user, watch, other_user
):
    elsewhere = make_website()
    website["/"], elsewhere["/photo"] = KETTLE, picture()
    form = {
        "url": website.url(),
        "choice": "subject",
        "pattern": "kettle",
        "proxy": start_proxy(scheme),
    }
    signed_in.post(reverse("crawling:new-site"), form)
    crawl_now(site := sites_of(user).get())
    assert user.findings.update(image_url=elsewhere.url("/photo")) == 1
    assert signed_in.get(image_path(elsewhere.url("/photo"))).status_code == 200
    assert search_live_now(user, website.url(), "kettle", 30).hits
    assert callers(website) == callers(elsewhere) == {EXIT}
    shown = signed_in.get(reverse("leads:access", args=[site.pk])).text
    assert PASSWORD not in shown + str(Access.objects.values().get())
    website.take_paths()
    watch("kettle", who=other_user).crawl()
    assert callers(website) == {"127.0.0.1"}


@pytest.mark.parametrize("scheme", ["http", "socks5h"])
def test_sites_own_proxy_obeys_the_address_rule(scheme, make_website, watch, settings):
    proxy, watched = make_website("127.0.0.2"), watch("kettle")
    settings.ALLOW_NETWORKS = [ip_network("127.0.0.1/32")]
    set_credentials(watched.site, proxy=f"{scheme}://127.0.0.2:{proxy.port}")
    watched.crawl()
    assert "the site's proxy may not be used" in watched.site.schedule.error
    assert proxy.hits == []


def test_watch_takes_a_proxy_from_the_first_request_and_drops_it(aigents, website, start_proxy):
    website["/"] = KETTLE
    aigents.json("watch", website.url(), "--proxy", start_proxy("socks5"))
    assert callers(website) == {EXIT}
    website.take_paths()
    aigents.json("watch", website.url(), "--proxy", "")
    assert callers(website) == {"127.0.0.1"}


@pytest.fixture
def pictured(start_proxy, website, make_website, watch):
    """A site with a proxy, and the other host that has its product's picture."""
    (elsewhere := make_website())["/photo"] = picture()
    product = {"@type": "Product", "name": "Red kettle", "image": elsewhere.url("/photo")}
    markup = json.dumps(product | {"offers": {"price": "5", "priceCurrency": "USD"}})
    head = f'<script type="application/ld+json">{markup}</script>'
    website["/"] = html("<h1>Red kettle</h1><p>Price: $5</p>", "Red kettle", head)
    watched = watch("price $money")
    set_credentials(watched.site, proxy=start_proxy("socks5"))
    watched.site.refresh_from_db()
    assert watched.crawl()[0].image_url == elsewhere.url("/photo")
    return watched.site, elsewhere


def image_on(client, path):
    return re.search(r'src="(/images/[^"]+)"', client.get(path).text)[1]


@pytest.mark.parametrize("shown_on", ["news", "search", "page"])
def test_image_that_no_finding_shows_takes_its_sites_proxy(pictured, signed_in, user, shown_on):
    site, elsewhere = pictured
    page = f"/sites/{site.pk}/pages/{user.findings.get().page_id}/"
    path = image_on(signed_in, {"news": "/", "search": "/search/?q=kettle", "page": page}[shown_on])
    user.findings.all().delete()
    assert signed_in.get(path).status_code == 200
    assert callers(elsewhere) == {EXIT}


def test_image_takes_the_proxy_though_another_user_has_it_without(pictured, watch, other_user):
    _, elsewhere = pictured
    watch("price $money", who=other_user).crawl()
    fetch_batch(list(CachedImage.objects.all()))
    assert callers(elsewhere) == {EXIT}


def test_image_of_a_removed_site_is_not_fetched_without_its_proxy(pictured, signed_in):
    site, elsewhere = pictured
    path = image_on(signed_in, "/")
    remove_site(site)
    fetch_batch(list(CachedImage.objects.all()))
    assert signed_in.get(path).status_code == 404
    assert elsewhere.hits == []


def test_read_and_extract_take_a_sites_proxy_on_its_whole_host(
    aigents, website, make_website, start_proxy
):
    twin = make_website()
    website["/"] = twin["/"] = KETTLE
    aigents.json("watch", website.url(), "--proxy", start_proxy("socks5"))
    aigents.json("read", website.url(), twin.url())
    aigents.json("extract", twin.url(), "--path", "p")
    assert callers(website) == callers(twin) == {EXIT}
