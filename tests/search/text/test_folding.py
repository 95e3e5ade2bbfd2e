import pytest

from search.text.folding import fold


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("Plain\tTEXT", "plain text"),
        ("Crème BRÛLÉE Cafe\u0301", "creme brulee cafe"),
        ("Łódź Øre İzmir Straße Việt", "lodz ore izmir strasse viet"),
        ("ＡＢＣ１２，ｶﾞｽ ﬁn", "abc12,ガス fin"),
        ("‘a’ „b“ «c»", '\'a\' "b" "c"'),
        ("so\u00adft\u00a0a\u202fb\u3000c", "soft a b c"),
        ("Йод ё Ά и\u0306", "йод ё ά й"),
        ("Acme™ m²", "acme™ m²"),
    ],
)
def test_folding(text, folded):
    assert fold(text) == folded
    assert fold(folded) == folded
