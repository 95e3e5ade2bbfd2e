import bz2
import gzip
import io
import json
import lzma
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aigents_lib.errors import BadInputError
from personalization.frame.logs import lines as log_lines
from personalization.frame.logs.lines import parse_line, read_lines
from personalization.frame.logs.visits import read_log
from tests.support.hosts import BROWSER, NOON, log_line, log_of

CLEAN = log_line("/a") + log_line("/caf%C3%A9", 5) + log_line("/b", 9, client="192.0.2.2")


def visits_in(content):
    data = content.encode() if isinstance(content, str) else content
    return [visit[:3] for visit in read_log(read_lines(io.BytesIO(data)), {"example.org"}).visits]


def trails(*lines):
    return [" ".join(paths) for *_, paths in visits_in("".join(lines))]


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


def zipped(*names):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return packed.getvalue()


VARIANTS = {
    "zip": zipped("access.log", "__MACOSX/._access.log"),
    "gzip twice": gzip.compress(gzip.compress(CLEAN.encode())),
    "utf-32": CLEAN.encode("utf-32"),
    "through a spreadsheet": each_line(lambda line: '"{}";;'.format(line.replace('"', '""'))),
    "german month": CLEAN.replace("/Mar/", "/Mär/"),
    "month in full": CLEAN.replace("03/Mar/2025:", "3 MARCH 2025 "),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title and empty lines": "Log of March\n\n" + CLEAN.replace("\n", "\n\n"),
    "out of order": "".join(reversed(CLEAN.splitlines(keepends=True))),
    "common": CLEAN.replace(f' "-" "{BROWSER}"', ""),
    "virtual host": each_line(lambda line: f"example.org:443 {line}"),
    "syslog": each_line(lambda line: f"Mar  3 12:00:00 web nginx[7]: {line}"),
    "more fields": each_line(lambda line: f'{line} "-" 0.003'),
    "behind a proxy": each_line(lambda line: f'10.0.0.1 {line.split(" ", 1)[1]} "{line[:9]}"'),
    "a user's name": CLEAN.replace("- - [", "- Ada L ["),
    "ipv6": CLEAN.replace("192.0.2.", "2001:db8::"),
    "another zone": CLEAN.replace(":12:00:", ":06:30:").replace("+0000", "-0530"),
    "iso times": CLEAN.replace("03/Mar/2025:", "2025-03-03T").replace(" +0000", "+00:00"),
    "escaped bytes": CLEAN.replace("%C3%A9", r"\xC3\xA9"),
    "raw bytes": CLEAN.replace("%C3%A9", "é"),
    "whole addresses": CLEAN.replace("GET /", "GET https://example.org/"),
    "tracking": CLEAN.replace("/a ", "/a?utm_source=mail "),
    "cached": CLEAN.replace("200 512", "304 -"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_log_as_people_have_it_gives_the_clean_logs_visits(variant):
    start = int(NOON.timestamp())
    expected = [(start, start + 5, ("/a", "/caf%C3%A9")), (start + 9, start + 9, ("/b",))]
    assert visits_in(VARIANTS[variant]) == expected


@pytest.mark.parametrize(
    "noise",
    [
        log_line("/style.CSS?v=3", 1),
        log_line("/missing", 1, status=404),
        log_line("/moved", 1, status=301),
        log_line("/form", 1, method="POST"),
        log_line("/x", 1, agent="Mozilla/5.0 (compatible; Googlebot/2.1)"),
        log_line("/x", 1, agent="curl/8.5.0"),
        log_line("/robots.txt", 1, "192.0.2.9", 404) + log_line("/x", 2, "192.0.2.9"),
        "other.example:80 " + log_line("/x", 1),
        log_line("/a", 1),
        '192.0.2.1 - - [03/Mar/2025:12:00:01 +0000] "\\x16\\x03\\x01" 400 0 "-" "-"\n',
        "x" * 200_000 + "\n",
    ],
    ids=lambda noise: noise[:80],
)
def test_assets_errors_robots_and_reloads_are_dropped(noise):
    assert trails(log_line("/a"), noise, log_line("/b", 3)) == ["/a /b"]


def test_a_phone_whose_name_ends_in_bot_is_no_robot():
    assert trails(log_line("/a", agent="Mozilla/5.0 (Linux; Android 9; CUBOT X19)")) == ["/a"]


def test_a_visit_ends_after_thirty_idle_minutes():
    assert trails(log_line("/a"), log_line("/b", 1799), log_line("/c", 3599)) == ["/a /b", "/c"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{"path": "/a"}\n', "not in the Common or Combined Log Format. It is JSON.* line 1"),
        (CLEAN.replace("/Mar/", "/04/"), "In 03/04/2025, day and month cannot be told apart"),
        ("#Fields: date time\n2025-03-03 12:00:00 GET /a 200", "W3C format"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (zipped("a.log", "b.log"), "zip archive of several files"),
        (zipped("a.log")[:-30], "damaged"),
        (log_line("/a.png"), "no visit to a page. Dropped: assets: 1"),
    ],
)
def test_a_useless_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(BadInputError, match=cause):
        visits_in(content)


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(log_lines, "MAX_BYTES", 1000)
    with pytest.raises(BadInputError, match="Split it"):
        visits_in(gzip.compress(CLEAN.encode() * 100))


@given(st.integers(0, 150), st.integers(0, 9), st.text(max_size=8))
def test_no_damaged_line_raises(at, length, text):
    line = log_line("/a")
    hit = parse_line(line[:at] + text + line[at + length :])
    assert hit is None or 0 <= hit.status <= 999


def test_importing_twice_adds_nothing_and_keeps_no_address(new_frame):
    same_second = CLEAN + log_line("/a", client="192.0.2.3") + log_line("/a", client="192.0.2.4")
    assert [new_frame.load(same_second).added for _ in range(2)] == [4, 0]
    assert "192.0" not in str(list(new_frame.host.visits.values()))


def test_a_log_that_has_grown_extends_its_visits(new_frame):
    new_frame.load(log_of([["/a"]]))
    assert new_frame.load(log_of([["/a", "/b"], ["/c"]])).added == 1
    assert sorted(new_frame.host.visits.values_list("trail", flat=True)) == ["/a /b", "/c"]


def test_a_visit_that_the_tag_has_recorded_is_not_added_from_the_log(new_frame):
    new_frame.visit("/about")
    started = (new_frame.host.visits.get().started_at - NOON).total_seconds()
    assert new_frame.load(log_line("/about", started - 1)).added == 0
    assert new_frame.load(log_line("/about", started - 60)).added == 1


def caddy_line(path, second, host="example.org:443", agent=BROWSER):
    request = {"remote_ip": "10.0.0.1", "client_ip": "192.0.2.1", "method": "GET", "host": host}
    request |= {"uri": path, "headers": {"User-Agent": [agent]}}
    return {"level": "info", "ts": 1741003200.5 + second, "request": request, "status": 200}


def nginx_line(path, second, host="example.org", agent=BROWSER):
    line = {"time_local": f"03/Mar/2025:12:00:0{second} +0000", "remote_addr": "192.0.2.1"}
    line |= {"request": f"GET {path} HTTP/1.1", "status": "200", "http_x_forwarded_for": "-"}
    return line | {"host": host, "http_user_agent": agent}


def traefik_line(path, second, host="example.org", agent=BROWSER):
    line = {"StartUTC": f"2025-03-03T12:00:0{second}.123456789Z", "ClientHost": "192.0.2.1"}
    line |= {"RequestMethod": "GET", "RequestPath": path, "DownstreamStatus": 200}
    return line | {"RequestHost": host, "request_User-Agent": agent}


@pytest.mark.parametrize("line", [caddy_line, nginx_line, traefik_line])
def test_json_lines_are_read(line):
    records = [
        {"level": "info", "ts": 1741003100.1, "msg": "serving initial configuration"},
        {"request": {"headers": 7}, "status": []},
        line("/a", 0),
        line("/elsewhere", 1, host="other.example"),
        line("/crawled", 2, agent="Googlebot/2.1"),
        line("/b", 5),
    ]
    log = "".join(json.dumps(record) + "\n" for record in records)
    assert visits_in(log) == [(1741003200, 1741003205, ("/a", "/b"))]
