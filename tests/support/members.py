"""A site that needs a consent click, a sign-in and "load more"."""

import json

from crawling.net.steps import Step
from tests.support.watching import links
from tests.support.website import Reply, html

PASSWORD = "hush & hush"
STEPS = [
    Step("click", "accept all"),
    Step("fill", "Email", "ada@example.org"),
    Step("secret", "Password", PASSWORD),
    Step("click", "Sign in"),
    Step("more", "Load more"),
]

_CONSENT = """<h1>Cookies</h1><button onclick="document.cookie = 'consent=yes; path=/';
  localStorage.town = 'Oslo'; location.reload()">Accept all</button>"""
_SIGN_IN = """<h1>Sign in</h1><form method=post action=/account/enter>
  <input name=email placeholder=Email><label>Password <input type=password name=password></label>
  <button>Sign in</button></form>"""
_LIST = """<main><h1>Offers</h1><div id=list></div><button id=more>Load more</button></main>
<script>
  more.onclick = async () => {
    const headers = {"X-Token": document.cookie.match(/token=(\\w+)/)[1]};
    const part = await (await fetch(`part?from=${list.children.length}`, {headers})).json();
    for (const text of part.offers) list.appendChild(document.createElement("p")).append(text);
    more.hidden = part.last;
  };
  more.onclick();
</script>"""


def _redirect(to, cookie=""):
    return Reply(status=303, headers={"Location": to, "Set-Cookie": cookie})


class Members:
    def __init__(self, website):
        self.offers = [f"The {colour} kettle costs $10." for colour in ("red", "blue", "green")]
        self.sign_ins, self.part_status = 0, 200
        self._website = website
        website["/account/"] = self._gate
        website["/account/enter"] = self._enter
        self.guard("/club/part", self._part)
        page = html(_LIST + links("rules", "town"))
        self.guard("/club/", lambda _: Reply(page, headers={"Set-Cookie": "token=t1; Path=/"}))
        self.guard("/club/rules", lambda _: html("<p>The loan kettle costs $1.</p>"))
        town = "app.innerHTML = `<p>The ${localStorage.town} kettle costs $2.</p>`"
        self.guard("/club/town", lambda _: html(f"<div id=app></div><script>{town}</script>"))

    def guard(self, path, page):
        def guarded(hit, _):
            cookies = set(hit.headers.get("Cookie", "").split("; "))
            is_member = {"consent=yes", f"session=key{self.sign_ins}"} <= cookies
            return page(hit) if is_member else _redirect("/account/")

        self._website[path] = guarded

    def _gate(self, hit, _):
        return html(_SIGN_IN if "consent=yes" in hit.headers.get("Cookie", "") else _CONSENT)

    def _enter(self, hit, _):
        if hit.params != {"email": "ada@example.org", "password": PASSWORD}:
            return html("<p>That is wrong.</p>" + _SIGN_IN)
        self.sign_ins += 1
        return _redirect("/club/", f"session=key{self.sign_ins}; Path=/; HttpOnly")

    def _part(self, hit):
        at = int(hit.params["from"])
        part = {"offers": self.offers[at : at + 1], "last": at + 1 >= len(self.offers)}
        status = 403 if hit.headers.get("X-Token") != "t1" else self.part_status if at else 200
        return Reply(json.dumps(part), status, "application/json")
