import gzip
import json
from threading import Event
from urllib.request import Request

from tests.support.hosts import fill, log_of
from tests.support.serving import eventually, fetch

HISTORY = log_of([["/garden/pea", "/stars/moon"]] * 20)


def first_link(server, key, website):
    body = json.dumps({"url": website.url("/garden/pea"), "session": None}).encode()
    with fetch(Request(f"{server.url}/frame/{key}/visit", body, {"DNT": "1"})) as response:
        return json.load(response)["links"][0]["url"].removeprefix(website.origin)


def test_workers_learn_a_new_host_and_a_killed_update_changes_no_answer(
    aigents, start, website, make_website, tmp_path
):
    served = start("serve", "--port", "0", AIGENTS_RATE_LIMITS="off")
    served.wait_for("serving at")
    fill(website)
    (host,) = aigents.json("host", "add", website.url())
    key = host["key"]
    assert host["tag"] == f'<script async src="{served.url}/frame/{key}/frame.js"></script>'
    headers = {"Authorization": f"Token {aigents('token').stdout.strip()}"}
    headers["Content-Type"] = "application/json"

    def api(path, body=None):
        request = Request(
            f"{served.url}/api/v1/{path}", body and json.dumps(body).encode(), headers
        )
        with fetch(request) as response:
            return json.load(response)

    eventually(lambda: api(f"hosts/{key}/")["updated_at"], seconds=200)
    before = first_link(served, key, website)

    (tmp_path / "log.gz").write_bytes(gzip.compress(HISTORY.encode()))
    assert aigents.json("host", "import", key, tmp_path / "log.gz")[0]["visits"] == 20
    # The update reads a banner's target after it has mined the visits, and is held there.
    shop, reached, released = make_website(), Event(), Event()
    shop["/"] = lambda hit, handler: (reached.set(), released.wait(60), "Shop")[-1]
    api("banners/", {"host": key, "title": "Offer", "target_url": shop.url(), "exposures": 1})
    update = start("host", "update", key, "--no-crawl")
    assert reached.wait(120)
    update.process.kill()
    update.process.wait()
    released.set()
    assert first_link(served, key, website) == before

    assert aigents.json("host", "update", key)[0]["visits"] == 20
    assert first_link(served, key, website) == "/stars/moon"


def test_bad_input_and_failed_work_have_their_statuses(aigents, website, tmp_path):
    key = aigents.json("host", "add", website.url())[0]["key"]
    missing = aigents("host", "import", key, tmp_path / "none.log", "-", stdin=HISTORY)
    assert (missing.returncode, "No such file" in missing.stderr) == (2, True)
    assert "Added 20 visits" in missing.stdout
    assert aigents("host", "update", "no-such-key").returncode == 2
    unreachable = aigents("host", "update", key)
    assert (unreachable.returncode, "404" in unreachable.stderr) == (1, True)
