"""A real web site on loopback, which a test fills, changes and reads the access log of."""

import hashlib
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)


@dataclass
class Hit:
    method: str
    path: str
    headers: dict
    body: bytes
    status: int = 0
    caller: str = ""

    @property
    def params(self):
        query = self.body.decode() if self.method == "POST" else urlsplit(self.path).query
        return {name: values[0] for name, values in parse_qs(query).items()}


def html(body, title="Page", head=""):
    return f"<!doctype html><head><title>{title}</title>{head}</head><body>{body}</body>"


class Website:
    """`site["/path"] = page`: HTML, a Reply, or `function(hit, handler)`.

    A function returns one of the first two, or None after writing to the handler itself.
    """

    def __init__(self, host="127.0.0.1"):
        self.pages = {}
        self.hits = []
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        self.port = self._server.server_port
        self.origin = f"http://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __getitem__(self, path):
        return self.pages[path]

    def __setitem__(self, path, page):
        self.pages[path] = page

    def __delitem__(self, path):
        del self.pages[path]

    def secure(self, context):
        """Serve HTTPS from now on."""
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.origin = self.origin.replace("http:", "https:")

    def url(self, path="/"):
        return self.origin + path

    def take_paths(self):
        """The paths requested since the last call."""
        hits, self.hits = self.hits, []
        return [hit.path for hit in hits]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Clients that hang up on a misbehaving page are expected."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hit = Hit(self.command, self.path, dict(self.headers), body, caller=self.client_address[0])
        site.hits.append(hit)
        page = site.pages.get(self.path, site.pages.get(urlsplit(self.path).path))
        if callable(page):
            page = page(hit, self)
            if page is None:
                self.close_connection = True
                return
        if page is None:
            page = Reply("Not found", status=404)
        self._send(hit, page if isinstance(page, Reply) else Reply(page))

    do_CONNECT = do_POST = do_PUT = do_GET

    def _send(self, hit, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": reply.content_type, **reply.headers}
        hit.status = reply.status
        if reply.status == 200:
            etag = headers.setdefault("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
            if self.headers.get("If-None-Match") == etag:
                hit.status, body = 304, b""
        self.send_response(hit.status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            if value != "":
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def sitemap(website, *entries, tag="url"):
    rows = "".join(
        f"<{tag}><loc>{website.url(path)}</loc><lastmod>{day}</lastmod></{tag}>"
        for path, day in entries
    )
    root = "urlset" if tag == "url" else "sitemapindex"
    body = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{rows}</{root}>'
    return Reply(body, content_type="application/xml")
