import pytest

from crawling.translators import translate
from crawling.translators.walls import wall

SCRIPT = '<script src="/app.js"></script>'


def verdict(markup):
    body = markup.encode()
    return wall(translate(body, "https://example.org/", "text/html"), body)


@pytest.mark.parametrize(
    ("markup", "why"),
    [
        ("<title>Just a moment...</title><p>example.org", "bot check"),
        ("<h1>Please verify you are a human</h1><form></form>", "bot check"),
        ("<script>window._cf_chl_opt={}</script><p>Un instant", "bot check"),
        ("<title>Access Denied</title><p>Reference 18.2", "denied"),
        ("<title>Page not found | Shop</title><nav><a href=/>Home</a></nav>", "does not exist"),
        ("<h1>Oops!</h1><p>The page you are looking for doesn't exist.", "does not exist"),
        ("<h1>404</h1><p>Sorry, we couldn't find that page.", "does not exist"),
        ("<h1>页面不存在</h1>", "does not exist"),
        ("<p>We're down for maintenance. Try again later.", "maintenance"),
        ("<h1>Error establishing a database connection</h1>", "an error"),
        ("<h1>503 Service Temporarily Unavailable</h1>", "an error"),
        ("", "empty page"),
        ("<html><title>Shop</title><body> </body>", "empty page"),
        (f'<noscript>Enable JavaScript</noscript><div id="root"></div>{SCRIPT}', "[browser]"),
        (f'<nav><a href="/">Home</a></nav><div id="app"></div>{SCRIPT}', "[browser]"),
        (f"<h1>Shop</h1><div>Loading…</div>{SCRIPT}", "browser extra"),
    ],
)
def test_a_wall_is_named(markup, why):
    assert why in verdict(markup)


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Hi.",
        "<h1>Price: $404</h1>",
        "<h1>404</h1>",
        f"<p>The lamp costs $5.{SCRIPT}",
        f'<a href="/a">A</a>{SCRIPT}',
        '<nav><a href="/a">A</a></nav>',
        '<a href="/a"><img src="/a.jpg"></a>',
        '<meta http-equiv="refresh" content="0; url=/new">',
        '<form><input name="q"></form>',
        '<li><a href="/404">404 Not Found</a><li><a href="/403">Access denied</a>',
        "<title>How to fix Access Denied errors</title><p>Check the permissions.",
        "<h1>Status</h1><p>The site is down for maintenance.",
        "<p>The bridge is closed for maintenance until May.",
        "<p>Our px-captcha page is new.",
        "<h1>404 Not Found</h1>" + "<p>This status says that the server has no such resource." * 20,
        "[]",
    ],
)
def test_a_real_page_is_no_wall(markup):
    assert verdict(markup) == ""
