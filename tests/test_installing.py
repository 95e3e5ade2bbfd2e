"""The product as others get it: installed into an empty environment, far from the checkout."""

import json
import re
import subprocess
import sys

import pytest

from tests.support.installation import ROOT, Installation
from tests.support.serving import Running, fetch

pytestmark = [pytest.mark.install, pytest.mark.timeout(1200)]


def wheel(folder):
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT]
    subprocess.run(build, check=True)
    return next(folder.glob("aigents-*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_installed_command_watches_and_serves(source, website, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    subprocess.run(["env/bin/pip", "install", "--quiet", source(tmp_path)], check=True)
    aigents = Installation(tmp_path / "data")
    aigents.command = [str(tmp_path / "env/bin/aigents")]
    del aigents.env["PYTHONPATH"]

    website["/"] = "<h1>Kettle</h1><p>The price of this kettle is $39 today.</p>"
    [finding] = aigents.json("watch", website.origin, "--topic", "price $money")
    assert finding["vars"] == {"money": "$39"}
    checks = {check["subject"]: check for check in aigents.json("doctor")}
    assert ".[browser]" in checks["Pages that scripts draw"]["text"]

    server = Running(aigents, ["serve", "--port", "0"], tmp_path / "serve.log")
    try:
        with fetch(server.link) as answer:
            styles = re.findall(r'href="(/static/[^"]+\.css[^"]*)"', answer.read().decode())
        assert styles
        for path in styles:
            with fetch(server.url + path) as answer:
                assert answer.headers.get_content_type() == "text/css"
        with fetch(f"{server.url}/health") as answer:
            assert json.load(answer)["status"] == "ok"
    finally:
        assert server.stop() == 0
    assert "Traceback" not in server.output
