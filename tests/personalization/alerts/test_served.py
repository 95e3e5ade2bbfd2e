"""Alerts through the real scheduler and worker."""

import json
from urllib.request import Request

from tests.support.serving import eventually, fetch
from tests.support.website import html


def test_server_delivers_an_alert_once_its_mail_server_is_back(aigents, start, website, mailbox):
    website["/"] = html("<p>The red boots are in stock again.</p>")
    mailbox.stop()
    token = aigents("token").stdout.strip()
    mail_url = f"smtp://127.0.0.1:{mailbox.port}"
    server = start("serve", "--port", "0", AIGENTS_EMAIL_URL=mail_url, AIGENTS_RATE_LIMITS="off")

    def call(route, **body):
        headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else None
        with fetch(Request(f"{server.url}/api/v1/{route}/", data, headers)) as answer:
            return json.load(answer)

    def statuses():
        return [alert["status"] for alert in call("alerts")["results"]]

    call("channels", address="ada@example.org")
    call("topics", pattern="boots")
    call("sites", url=website.url())
    eventually(lambda: statuses() == ["retrying"])
    mailbox.start()
    eventually(lambda: statuses() == ["sent"])
    assert mailbox.subjects == ["First look: The red boots are in stock again."]
