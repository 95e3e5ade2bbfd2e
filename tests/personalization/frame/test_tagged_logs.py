"""A log and the tag see one visit differently. Views are written path@second."""

import random
from datetime import timedelta

import pytest

from tests.support.hosts import NOON, log_line

# What the tag recorded, in sessions, and what the log has of the same, by clients.
SAME = {
    "back": (["/@1 /a@9 /@20 /b@30"], ["/@0 /a@8 /b@29"]),
    "back at the end": (["/@1 /a@9 /@20"], ["/@0 /a@8"]),
    "reloads": (["/@1 /a@300"], ["/@0 /@100 /@200 /a@299"]),
    "first page cached": (["/@0 /a@200 /b@300"], ["/a@199 /b@299"]),
    "all but one cached": (["/@0 /a@200 /@300"], ["/a@199"]),
    "cached, then reloaded": (["/@0 /a@400"], ["/@200 /a@399"]),
    "redirecting pages": (["/new@2"], ["/old@0 /older@1 /new@1"]),
    "another spelling": (["/a/@1 /b@9"], ["/a/index.html@0 /b?ref=mail@8"]),
    "a page without the tag": (["/@1 /b@90"], ["/@0 /manual.pdf@30 /b@89"]),
    "slow page": (["/a@20"], ["/a@0"]),
    "log's clock ahead": (["/a@0"], ["/a@20"]),
    "minutes ahead": (["/@0 /a@9 /@20", "/b@900"], ["/@200 /a@209", "/b@1100"]),
    "minutes behind": (["/@200 /a@209", "/b@1100"], ["/@0 /a@9", "/b@900"]),
    "tabs": (["/@1", "/a@100", "/b@200 /c@300"], ["/@0 /a@99 /b@199 /c@299"]),
    "address changed": (["/@1 /a@60 /b@600 /c@700"], ["/@0 /a@59", "/b@599 /c@699"]),
}
# The same, and last a visitor who blocks the tag.
OTHER = {
    "same page, same second": (["/a@1"], ["/a@0", "/a@0"]),
    "same pages together": (["/@1 /a@9 /@20"], ["/@0 /a@8", "/@2 /a@12"]),
    "same start": (["/@1"], ["/@0", "/@1 /x@50 /y@90"]),
    "same start, and the first cached": (["/@0 /a@9"], ["/@1 /x@5 /y@8"]),
    "meanwhile on a cached page": (["/@1 /a@300 /b@600"], ["/@0 /b@599", "/a@310"]),
    "later on the cached first page": (["/@0 /a@600"], ["/a@599", "/@300"]),
    "another query": (["/p?id=1@1"], ["/p?id=2@0"]),
    "later": (["/a@0"], ["/a@120"]),
}


def views(text):
    return [(path, int(second)) for path, second in (each.split("@") for each in text.split())]


def load(frame, sessions, clients):
    for number, session in enumerate(map(views, sessions)):
        frame.host.visits.create(
            token=f"t{number}",
            trail=" ".join(path for path, _ in session),
            started_at=NOON + timedelta(seconds=session[0][1]),
            last_seen_at=NOON + timedelta(seconds=session[-1][1]),
        )
    log = "".join(
        log_line(path, second, f"2001:db8::{number:x}")
        for number, client in enumerate(clients)
        for path, second in views(client)
    )
    frame.load(log)
    assert frame.load(log).added == 0
    return list(frame.host.visits.filter(token="").values_list("trail", flat=True))


@pytest.mark.parametrize("case", SAME)
def test_a_recorded_visit_is_not_added_again(new_frame, case):
    assert load(new_frame, *SAME[case]) == []


@pytest.mark.parametrize("case", OTHER)
def test_another_visitor_is_kept(new_frame, case):
    sessions, clients = OTHER[case]
    assert load(new_frame, sessions, clients) == [" ".join(path for path, _ in views(clients[-1]))]


def test_a_busy_hour_keeps_its_count_of_visits(new_frame):
    chance, sessions, clients = random.Random(1), [], []
    for number in range(1000):
        time, seen, logged = chance.randrange(3600), [], {}
        for _ in range(chance.choice([1, 1, 2, 3, 5, 8])):
            is_back = len(seen) > 1 and chance.random() < 0.3
            path = seen[-2][0] if is_back else f"/{int(chance.paretovariate(0.5))}"
            if not seen or seen[-1][0] != path:
                seen.append((path, time + 45 + chance.randrange(3)))
            logged.setdefault(path, time)
            time += chance.randrange(5, 120)
        clients.append(" ".join(f"{path}@{time}" for path, time in logged.items()))
        if number % 5:
            sessions.append(" ".join(f"{path}@{time}" for path, time in seen))
    assert abs(len(load(new_frame, sessions, clients)) - 200) <= 10
