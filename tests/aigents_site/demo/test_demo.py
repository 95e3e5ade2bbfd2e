import re
from itertools import pairwise

from playwright.sync_api import expect

from aigents_site.demo import shop
from tests.support.serving import eventually, is_alive


def test_every_turn_changes_one_product_and_keeps_the_old_pages():
    for before, after in pairwise(map(shop.pages_at, range(60))):
        changed = [path for path in before if before[path] != after[path] and path != "/news/"]
        assert len(changed) == 1


def test_demo_shows_news_and_the_frame_and_leaves_nothing(start, page, tmp_path):
    scratch, own = tmp_path / "scratch", tmp_path / "own"
    scratch.mkdir()
    unusable = {"DATABASE_URL": "nonsense", "REDIS_URL": "nonsense", "AIGENTS_DATA_DIR": str(own)}
    demo = start("demo", "--every", "1s", TMPDIR=str(scratch), **unusable)
    demo.wait_for("Ctrl-C")
    password, shop_url = re.search(r"password (\S+).*The shop +(\S+)", demo.output, re.S).groups()

    page.goto(demo.url)
    page.fill("[name=username]", "owner")
    page.fill("[name=password]", password)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{demo.url}/")
    eventually(lambda: "<del" in page.request.get(demo.url).text())
    assert "Cobble Roasters" in page.request.get(f"{demo.url}/?order=newest").text()

    page.goto(f"{shop_url}camping/camp-lantern/")
    frame = page.locator("aigents-frame")
    expect(frame.get_by_role("link", name="Sleeping warm")).to_be_visible()
    expect(frame.get_by_role("link", name="Try our two-person tent")).to_be_visible()

    page.goto("about:blank")
    children = demo.process.children(recursive=True)
    assert demo.stop() == 0
    eventually(lambda: not any(map(is_alive, children)))
    assert not list(scratch.glob("aigents-demo-*"))
    assert not own.exists()
