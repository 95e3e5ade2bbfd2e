"""A real SMTP server on loopback, which a test can stop and start."""

import socket
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller


class Mailbox:
    def __init__(self):
        self.mails, self.recipients = [], []
        self.answer = lambda mail: "250 OK"
        self._controller = None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def start(self):
        self._controller = Controller(
            self, "127.0.0.1", self.port, ready_timeout=60, server_hostname="localhost"
        )
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    async def handle_DATA(self, server, session, envelope):
        mail = message_from_bytes(envelope.content, policy=policy.default)
        if (answer := self.answer(mail)).startswith("250"):
            self.mails.append(mail)
            self.recipients += envelope.rcpt_tos
        return answer

    @property
    def subjects(self):
        # Python's parser keeps the space of a header that is folded before its first word.
        return [mail["Subject"].lstrip() for mail in self.mails]


def confirmed_mailbox(user, address):
    """A channel whose reader has used the link that confirms it."""
    return user.channels.create(name="Email", scheme="email", shown=address)


def text_of(mail, subtype="plain"):
    return mail.get_body((subtype,)).get_content().replace("\r\n", "\n")


@pytest.fixture
def mailbox(settings):
    box = Mailbox()
    settings.EMAIL_URL = f"smtp://127.0.0.1:{box.port}"
    settings.EMAIL_BACKEND = "aigents_site.smtp.Backend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", box.port
    box.start()
    yield box
    box.stop()
