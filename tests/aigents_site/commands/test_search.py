from tests.support.website import html


def test_indexed_folder_is_searched_until_it_is_removed(aigents, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "tea.txt").write_text("Tea costs $4.")
    (folder / "heat.md").write_text("# Heat\n\nHeat costs $90.")

    assert aigents.json("index", folder)[0]["added"] == 2

    [hit] = aigents.json("search", "-heat", "cost", "--ranker", "concept")
    assert (hit["tier"], hit["url"], hit["snippet"]) == (
        2,
        f"file://{folder}/tea.txt",
        "Tea costs $4.",
    )
    table = aigents("search", "$thing costs $money").stdout.splitlines()
    assert [row.split()[:2] for row in table] == [
        ["thing", "money"],
        ["Heat", "$90"],
        ["Tea", "$4"],
    ]
    assert aigents("index", folder, "--remove").returncode == 0
    assert aigents.json("search", "tea") == []


def test_pattern_is_answered_from_the_store_and_live_from_the_site(aigents, website):
    website["/"] = html("<p>Release date: 2025-03-03</p>")
    aigents.json("watch", website.url(), "--topic", "unrelated")
    website["/"] = html("<p>Release date: 2026-04-04</p>")
    website.take_paths()

    [stored] = aigents.json("search", "release date $date")
    assert website.take_paths() == []
    [live] = aigents.json("search", "release date $date", "--live", website.url())

    assert (stored["vars"], live["vars"]) == ({"date": "2025-03-03"}, {"date": "2026-04-04"})
