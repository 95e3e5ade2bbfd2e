import pytest

from search.models import Finding
from search.untitled import untitled


@pytest.mark.parametrize(
    ("title", "text", "rest"),
    [
        ("Kettle", "KETTLE", ""),
        ("Kettle", "Kettle.", ""),
        ("Kettle", "Kettle · $31", "$31"),
        ("Kettle", "Kettle: $31", "$31"),
        ("Kettle", "Kettle – $31", "$31"),
        ("Kettle", "New · Kettle · $31", "New · $31"),
        ("Kettle", "7\tKettle", "7"),
        ("Is it new?", "Is it new? It is.", "It is."),
        ("Kettle", "Kettle prices fell.", "Kettle prices fell."),
        ("Kettle", "Kettle-fried chips", "Kettle-fried chips"),
        ("Version 2", "Version 2.1 is out.", "Version 2.1 is out."),
        ("Acme Inc.", "Acme Inc. bought a mill.", "Acme Inc. bought a mill."),
        ("Kettle", "New · Kettles", "New · Kettles"),
        ("", "· $31", "· $31"),
    ],
)
def test_title_goes_only_where_it_stands_apart(title, text, rest):
    assert untitled(Finding(title=title, text=text)).text == rest


def test_marks_stay_on_their_words():
    found = Finding(title="Red kettle", text="New · Red kettle · $31")
    found.marks = [[0, 3, ""], [10, 16, ""], [19, 22, "money"]]
    assert untitled(found) == ("New · $31", [[0, 3, ""], [6, 9, "money"]], [[4, 10, ""]])
