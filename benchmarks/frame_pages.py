"""Whether the frame disturbs real pages, in Chromium on a phone and on a desk.

    python -m benchmarks.frame_pages DATA_FOLDER [--pages 20] [--seed 1] [--pictures FOLDER]

The pages are drawn from the PostgreSQL and Django manuals and from the folder's web/products and
web/content. Saved pages run no scripts of their own, and reach nothing but loopback.
"""

import argparse
import json
import lzma
import random
import re
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.nginx import BY_EXTENSION, MANUAL, serve_folder
from tests.support.browser import FLAGS
from tests.support.installation import Installation
from tests.support.intrusion import SCREENS, intrusions
from tests.support.serving import Running
from tests.support.website import Website

MANUALS = {"PostgreSQL": MANUAL, "Django": Path("/usr/share/doc/python-django-doc/html")}
_OTHER_HOST = re.compile(r"(?:https?:)?\\?/\\?/(?!schema\.org)(?=[\w-]+\.[\w-])")
_NO_SCRIPTS = "add_header Content-Security-Policy \"script-src {}; frame-src 'none'\";"
_LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def save_pages(rows, folder):
    folder.mkdir()
    for number, row in enumerate(rows):
        markup = _OTHER_HOST.sub("/elsewhere/", json.loads(row)["html"])
        (folder / f"{number}.html").write_text(markup, "utf-8", "replace")
    links = (f'<p><a href="{number}.html">Page {number}</a>' for number in range(len(rows)))
    (folder / "index.html").write_text("".join(links))


def try_pages(browser, name, urls, script, pictures):
    faults = Counter()
    for screen, options in SCREENS.items():
        for number, url in enumerate(urls):
            with browser.new_context(**options) as context:
                page = context.new_page()
                page.goto(url)
                # Every other visitor has scrolled to the end before the frame arrives.
                if found := intrusions(page, script, share_scrolled=number % 2):
                    print(f"  {screen}, {url}: {found}")
                faults.update(found.keys())
                if pictures:
                    page.screenshot(path=pictures / f"{name}-{number}-{screen}.png")
    print(f"{name}: {len(urls)} pages at {len(SCREENS)} widths; faults: {dict(faults) or 'none'}")
    return faults.total()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--pages", type=int, default=20, help="of each set")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pictures", type=Path, help="a folder for a screenshot of each")
    args = parser.parse_args()
    rng, faults = random.Random(args.seed), 0
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        loopback = {"AIGENTS_ALLOW_NETWORKS": "127.0.0.0/8", "AIGENTS_HOST_DELAY": "0"}
        # An address that escaped the rewriting, such as a picture's, meets a proxy that refuses it.
        dead_end = stack.enter_context(closing(Website())).origin
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            loopback[name] = loopback[name.upper()] = dead_end
        loopback["no_proxy"] = loopback["NO_PROXY"] = "127.0.0.1"
        aigents = Installation(work / "data", **loopback)
        server = Running(aigents, ["web", "--port", "0"], work / "log")
        stack.callback(server.stop)
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium"),
            args=FLAGS + _LOOPBACK_ONLY,
            ignore_default_args=["--hide-scrollbars"],
        )
        sites = dict(MANUALS)
        for name in ("products", "content"):
            with lzma.open(args.data / "web" / f"{name}.jsonl.xz") as lines:
                save_pages(rng.sample(list(lines), args.pages), work / name)
            sites[name] = work / name
        for name, folder in sites.items():
            saved = f"charset utf-8; {_NO_SCRIPTS.format(server.url)}"
            with serve_folder(folder, BY_EXTENSION + saved * (name not in MANUALS)) as nginx:
                key = aigents.json("host", "add", f"{nginx.origin}/index.html")[0]["key"]
                aigents.json("host", "update", key, "--full")
                files = sorted(each for each in folder.rglob("*.html") if each.stem != "index")
                chosen = rng.sample(files, args.pages)
                urls = [f"{nginx.origin}/{each.relative_to(folder)}" for each in chosen]
                script = f"{server.url}/frame/{key}/frame.js"
                faults += try_pages(browser, name, urls, script, args.pictures)
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
