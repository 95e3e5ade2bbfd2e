"""A site whose records only its search form reaches. It checks cookies and single-use tokens."""

import secrets
from urllib.parse import urlencode

from tests.support.website import Reply, html

DELETE_FORM = (
    '<form method=post action="/records/delete"><input name=q><button>Delete</button></form>'
)


class Catalogue:
    """`paging` is "link", "button", "numbers", "session" or "script"."""

    def __init__(self, website, paging="button", method="post", linked=False, count=7):
        self.website, self.paging, self.method, self.linked = website, paging, method, linked
        self.records, self.tokens, self.queries = [], {}, {}
        for number in range(count):
            self.add(f"The kettle number {number} costs ${number + 10}.")
        self.add("The lamp is sold out.")
        website["/"] = self.front
        website["/search"] = self.search
        website["/records/delete"] = html("Deleted.")

    def add(self, text, first=False):
        number = len(self.records)
        self.records.insert(0 if first else number, (number, text))
        self.website[f"/record/{number}"] = html(f"<p>{text}", title=f"Record {number}")

    @property
    def expected(self):
        return sorted(text for _, text in self.records if "kettle" in text)

    @property
    def searches(self):
        return [hit for hit in self.website.hits if hit.path.startswith("/search")]

    def front(self, hit, _):
        session = hit.headers.get("Cookie", "").removeprefix("s=") or secrets.token_hex(4)
        page = "<input type=hidden name=page value=1>" * (self.paging == "script")
        form = self.form(session, f"{page}<input name=q><button>Search</button>")
        body = f"<h1>Catalogue</h1><p>Welcome.</p>{form}{DELETE_FORM}"
        return Reply(html(body), headers={"Set-Cookie": f"s={session}"})

    def form(self, session, fields):
        token = ""
        if self.method == "post":
            self.tokens[session] = secrets.token_hex(16)
            token = f"<input type=hidden name=csrf value={self.tokens[session]}>"
        return f'<form method={self.method} action="/search">{token}{fields}</form>'

    def search(self, hit, _):
        session, asked = hit.headers.get("Cookie", "").removeprefix("s="), hit.params
        if hit.method == "POST" and asked.get("csrf") != self.tokens.get(session, "none"):
            return Reply("Forbidden", status=403)
        if hit.method == "GET" and self.method == "post" and self.paging not in ("link", "session"):
            return Reply("Method not allowed", status=405)
        query = self.queries[session] = asked.get("q", self.queries.get(session, "?"))
        page = int(asked.get("page", 1))
        found = [each for each in self.records if query.lower() in each[1].lower()]
        rows = "".join(self.row(*each) for each in found[3 * page - 3 : 3 * page])
        rows = f"<ul>{rows}</ul>" if rows else f"<p>No records match {query}.</p>"
        pager = self.pager(session, query, page, more=3 * page < len(found))
        body = f"<h1>{len(found)} results for {query}</h1>{rows}{pager}{DELETE_FORM}"
        return html(body, title=f"Search: {query}")

    def row(self, number, text):
        return (
            f'<li><a href="/record/{number}">Record {number}</a>' if self.linked else f"<li>{text}"
        )

    def pager(self, session, query, page, more):
        kept = f'<input type=hidden name=q value="{query}">'
        if self.paging == "script":
            return self.form(session, kept) + '<a href="javascript:turn()">Next</a>'
        if not more:
            return ""
        if self.paging == "button":
            fields = f"{kept}<input type=hidden name=page value={page + 1}><button>Next »</button>"
            return self.form(session, fields)
        if self.paging == "numbers":
            buttons = (f"<button name=page value={n}>{n}</button> " for n in range(1, page + 2))
            return self.form(session, kept + "".join(buttons))
        asked = {"q": query} if self.paging == "link" else {}
        return f'<p><a href="/search?{urlencode(asked | {"page": page + 1})}">Next</a>'
