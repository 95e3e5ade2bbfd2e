import pytest

from personalization.frame.hosts import update_host
from personalization.frame.models import SiteQuery
from personalization.frame.serving import calls
from personalization.frame.updates.triggers import frequent_queries
from tests.support.website import html

TOKEN = "0123456789"


def publish(frame, pages, head=""):
    """Adds pages, by path and body, and links to them from the start page."""
    for path, body in pages.items():
        title = path.strip("/").title()
        frame.website[path] = html(f"<h1>{title}</h1>{body}", title, head * path.startswith("/hid"))
    links = "".join(f'<p><a href="{path}">Read on</a></p>' for path in frame.website.pages)
    frame.website["/"] = html(links, "Welcome")
    assert frame.update().error == ""


def ask(frame, words, **more):
    response = frame.post("search", words=words, **more)
    assert response.status_code == 200, response.content
    return response.json()


def found(frame, words, **more):
    results = ask(frame, words, **more)["results"]
    return [result["url"].removeprefix(frame.website.origin) for result in results]


def marked(result, name):
    return [result[name][start:end] for start, end in result["marks"][name]]


def recorded():
    return list(SiteQuery.objects.order_by("pk").values_list("text", "results", "clicked"))


def test_every_word_is_wanted_and_the_last_may_be_unfinished(frame):
    for words in ("compost ka", "compost k", "where is the kale?", "Kales", "KALE compo"):
        assert found(frame, words) == ["/garden/kale"], words
    assert ask(frame, "teles")["total"] == 6
    assert ask(frame, "teles ")["total"] == 0
    (result,) = ask(frame, "kale seed")["results"]
    assert (marked(result, "title"), marked(result, "snippet")) == (["Kale"], ["kale", "seedlings"])


def test_words_are_no_operators_and_pages_that_have_them_literally_come_first(new_frame):
    filler = "<p>" + "Some other matter fills this page up. " * 30
    publish(
        new_frame,
        {
            "/loose": "<p>Null is null, not nothing. The u of pg dump is -u, and u is for all.",
            "/column": f"{filler}<p>A column is NOT NULL.",
            "/option": f"{filler}<p>Give -U to pg_dump.",
            "/command": f"{filler}{filler}<p>Run pg_dump -U tom, or {{% for %}} it.",
        },
    )
    for words in ("NOT NULL", "not null", '"not null', "(NOT NUL"):
        assert found(new_frame, words) == ["/column", "/loose"], words
    assert found(new_frame, "-U")[-1] == found(new_frame, "-u")[0] == "/loose"
    assert found(new_frame, "`pg_dump -U`") == ["/command", "/option", "/loose"]
    assert found(new_frame, "{% for %}")[0] == "/command"
    assert marked(ask(new_frame, "pg_dump -U")["results"][0], "snippet") == ["pg_dump -U"]
    assert marked(ask(new_frame, "pg_du")["results"][0], "snippet") == ["pg_dump"]


def test_a_result_leads_to_its_section(new_frame):
    text = "<p>A paragraph that is long enough to be read as the main text of its page, on {}.</p>"
    publish(
        new_frame,
        {
            "/guide": text.format("tools")
            + f'<section id="dig deep"><h2>Digging¶</h2>{text.format("spades")}'
            + f"<h3>Note</h3>{text.format('blisters')}</section>"
            + '<dl><dt id="depth">max_depth (integer)</dt><dd>How far down to go.</dd></dl>',
            "/plain": f"{text.format('hedges')}<h2>Cut-back time</h2>{text.format('shears')}",
        },
    )
    for words, url, section in [
        ("guide", "/guide", ""),
        ("tools", "/guide", ""),
        ("digg", "/guide#dig%20deep", "Digging"),
        ("blisters", "/guide#dig%20deep", "Digging"),
        ("max_depth", "/guide#depth", "Digging"),
        ("shears", "/plain#:~:text=Cut%2Dback%20time,-A", "Cut-back time"),
    ]:
        (result,) = ask(new_frame, words)["results"]
        assert (result["url"], result["section"]) == (new_frame.website.origin + url, section)


def test_other_scripts_are_found_and_marked(new_frame):
    publish(new_frame, {"/world": "<p>🌱 Crème brûlée. 我们在北京大学学习。Привет, мир.</p>"})
    for words, mark in [("creme bru", "Crème brûlée"), ("北京", "北京"), ("прив", "Привет")]:
        assert marked(ask(new_frame, words)["results"][0], "snippet") == [mark]


def test_a_misspelling_and_a_missing_word_are_tolerated_and_said(frame):
    for words, corrected, partial, total in [
        ("telscope", "telescope", False, 6),
        ("telscope sat", "telescope sat", False, 1),
        ("submarine telescope", None, True, 6),
        ("submarine", None, False, 0),
        ("submarine:telscope", None, False, 0),
    ]:
        answer = ask(frame, words)
        assert (answer["corrected"], answer["partial"]) == (corrected, partial)
        assert answer["total"] == len(answer["results"]) == total


@pytest.mark.parametrize("field", ["words", "q"])
def test_the_count_is_true_and_the_rest_comes_on_demand(new_frame, field):
    publish(new_frame, {f"/n{n}": f"<p>Rhubarb number {n}.</p>" for n in range(19)})
    answers = [
        new_frame.post("search", **{field: "rhubarb"}, offset=offset).json()
        for offset in (0, 8, 16, 10**30)
    ]
    assert [(each["total"], len(each["results"])) for each in answers] == [
        (19, count) for count in (8, 8, 3, 0)
    ]
    assert len({result["url"] for each in answers for result in each["results"]}) == 19
    assert recorded() == [("rhubarb", 19, "")] * (field == "q")


def test_pages_that_are_not_on_offer_are_not_counted_found_or_spelled(new_frame):
    secret = "<p>Compost for the takeover.</p>"
    pages = dict.fromkeys(["/hidden", "/draft", "/file?token=abcdef123"], secret)
    publish(new_frame, pages, head='<meta name="robots" content="noindex">')
    assert found(new_frame, "takeovr") == ["/draft"]
    update_host(new_frame.host, excluded=["/draft"])
    for words in ("takeover", "takeo", "takeovr"):
        nothing = {"total": 0, "corrected": None, "partial": False, "results": []}
        assert ask(new_frame, words) == nothing
    assert ask(new_frame, "compost takeover")["partial"]
    assert ask(new_frame, "compost")["total"] == 6
    assert new_frame.post("search", q="compost").json()["total"] == 6


def test_a_query_is_recorded_once_when_settled_and_replaces_its_beginnings(frame):
    for words in ("t", "tel", "telescope"):
        ask(frame, words)
    assert recorded() == []
    for words in ("Tel", "telescope  Mars", "telescope", "telescope mars"):
        ask(frame, words, settled=TOKEN)
    assert recorded() == [("telescope mars", 1, "")]
    url = frame.website.url("/stars/mars")
    frame.post("click", url=url, words="telescope mars", settled=TOKEN)
    frame.post("click", url=url, words="orbit", settled=TOKEN + "1")
    ask(frame, "orbit submarine", settled=TOKEN + "2")
    assert recorded() == [
        ("telescope mars", 1, "/stars/mars"),
        ("orbit", 6, "/stars/mars"),
        ("orbit submarine", 0, ""),
    ]
    assert frequent_queries(frame.host) == {}


@pytest.mark.parametrize(
    "private", [{"private": True}, {"preview": ""}, {"headers": {"Sec-GPC": "1"}}]
)
def test_nothing_is_recorded_of_a_private_visitor_or_the_preview(frame, private):
    assert ask(frame, "kale", settled=TOKEN, **private)["total"] == 1
    frame.post("click", url=frame.website.url(), words="kale", settled=TOKEN, **private)
    assert recorded() == []


def test_typing_has_a_limit_of_its_own(frame, settings, monkeypatch):
    settings.RATE_LIMITS = True
    for name, burst in [("BY_ADDRESS", 2), ("BY_VISIT", 1), ("TYPING", 5)]:
        monkeypatch.setattr(calls, name, calls.RateLimit(burst, per_second=0))
    monkeypatch.setattr(calls, "KEYSTROKE_SECONDS", 1e9)
    session = frame.visit("/")["session"]
    typed = [frame.post("search", words="kale", session=session).status_code for _ in range(6)]
    assert typed == [200] * 5 + [429]
    frame.visit("/about", session=session)
    assert frame.post("search", words="kale", settled=TOKEN).status_code == 429


def test_a_slow_search_counts_as_many_keystrokes(frame, settings, monkeypatch):
    settings.RATE_LIMITS = True
    monkeypatch.setattr(calls, "TYPING", calls.RateLimit(5, per_second=0))
    monkeypatch.setattr(calls, "KEYSTROKE_SECONDS", 1e-9)
    assert [frame.post("search", words="kale").status_code for _ in range(2)] == [200, 429]


def test_any_text_is_answered_in_few_queries(frame, django_assert_max_num_queries):
    many = " ".join(a + b + "x" for a in "abcdefg" for b in "abcdefg")
    odd = [
        '"',
        "*",
        "-",
        "a\0b",
        "\ud800",
        "after:x",
        "\\",
        "'",
        "%",
        "_",
        "²",
        "ß-ﬁ",
        "( [a",
        "㍿",
    ]
    for words in [
        *odd,
        many,
        many.replace(" ", "_"),
        "x" * 200,
        "the of",
        "水" * 200,
        "a" + "\u0301",
    ]:
        with django_assert_max_num_queries(90):
            ask(frame, words)
            ask(frame, words, settled=TOKEN)


def test_bad_input_is_refused_and_so_is_a_search_that_is_off(frame):
    for bad in ({"words": "x" * 201}, {"words": " "}, {"words": 1}, {"settled": "?"}):
        assert frame.post("search", **{"words": "kale"} | bad).status_code == 400
    for offset in (-1, "8", 1.5):
        assert "offset" in frame.post("search", words="kale", offset=offset).json()["detail"]
    update_host(frame.host, search_label="")
    assert frame.post("search", words="kale").status_code == 403


def test_a_host_that_was_never_crawled_finds_nothing(new_frame):
    assert ask(new_frame, "kale compost")["total"] == 0
    assert new_frame.post("search", q="kale").json()["total"] == 0
