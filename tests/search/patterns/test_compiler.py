import pickle

import pytest

from search.patterns import PatternError, compile_pattern, quote


@pytest.mark.parametrize(
    ("source", "column", "advice"),
    [
        ("", 1, "empty"),
        (" , ", 1, "empty"),
        ("a {b c", 3, 'Add "}"'),
        ("a (b ]", 3, 'Add ")" before the "]" in column 6'),
        ("a b)", 4, "closes nothing"),
        ('a "b c', 3, "never closed"),
        ('a ""', 3, "empty"),
        ("a /b c", 3, "never closed"),
        ("a //", 3, "empty"),
        ("a /(?=b)/", 3, "RE2"),
        ("a /usr/bin", 3, "in quotes"),
        ("a [ ]", 3, "empty"),
        ("a * b", 3, "launch*"),
        ("a $p:tint", 6, "word, number, money"),
        ("a $p:date<3", 3, "number, money or percent"),
        ("a $p<3", 3, "number, money or percent"),
        ("a $p:money<cheap", 11, "then a number"),
        ("$x $y", 1, "nothing to look for"),
        ("-a -b", 1, "nothing to look for"),
        ("$x -a", 1, "nothing to look for"),
        ("{a -b}", 4, "nothing to look for"),
        ("a -$x", 3, "nothing to rule out"),
        ("a @b", 3, 'no topic named "b"'),
        ("a \udcff", 3, "UTF-8"),
        ("a " * 5000 + "b", 10_001, "10,000"),
        ("[" * 21 + "a" + "]" * 21, 21, "20 deep"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_pattern_is_refused_with_its_column_and_advice(source, column, advice):
    with pytest.raises(PatternError) as caught:
        compile_pattern(source)
    assert caught.value.column == column
    assert str(caught.value).startswith(f"Pattern, column {column}: ")
    assert advice in str(caught.value)


@pytest.mark.parametrize(
    "source", ["a " * 1000, "{b " * 20 + "a" + "}" * 20, "(b " * 20 + ")" * 20]
)
def test_a_pattern_at_the_limits_is_taken(source):
    assert compile_pattern(source).terms


def test_a_fault_in_a_domain_is_placed_in_both():
    with pytest.raises(PatternError, match=r"column 5: in the domain of \$tint, column 3: "):
        compile_pattern("mug $tint", {"tint": "a {red"})


def test_a_cycle_is_spelled_out():
    with pytest.raises(PatternError, match=r"\$x → \$y → \$x"):
        compile_pattern("a $x", {"x": "b $y", "y": "$x"})
    with pytest.raises(PatternError, match=r"@one → \$x → @one"):
        compile_pattern("@one", {}, {"one": ("a $x", {"x": "@one"})})


def test_an_endless_chain_of_topics_is_refused():
    named = {f"t{n}": (f"a @t{n + 1}", {}) for n in range(2000)}
    with pytest.raises(PatternError, match="100 deep"):
        compile_pattern("@t0", {}, named)


def test_an_error_survives_the_trip_from_a_worker():
    error = pickle.loads(pickle.dumps(PatternError(3, "no.")))
    assert str(error) == "Pattern, column 3: no."


def test_a_pattern_tells_what_it_uses():
    named = {"firm": ("{Acme @rival}", {}), "rival": ("Zed", {}), "unused": ("x", {})}
    pattern = compile_pattern('@firm "Café  Bar" open* -closed $when:date $where', {}, named)
    assert set(pattern.terms) == {"acme", "zed", "cafe bar", "open"}
    assert pattern.variables == ("when", "where")
    assert pattern.references == {"firm", "rival"}


@pytest.mark.parametrize(
    ("source", "required"),
    [
        ("a {launch* release}", ("launch*", "release")),
        ('"write-ahead log" on', ("write ahead log",)),
        ("招聘 $money", ("招聘",)),
        ("$number gb", ()),
        ("{sale $percent}", ()),
    ],
)
def test_required_words(source, required):
    assert compile_pattern(source).required == required


def test_the_fingerprint_follows_the_meaning():
    def of(source, named=None, **domains):
        return compile_pattern(source, domains, named or {}).fingerprint

    assert of("{Cat, dog} $p:money") == of("[@pet $p]", {"pet": ("{dog cat}", {})}, p="money")
    sources = ["a b", "b a", '"a b"', "(a b)", "{a b}", "a -b", "a b*", "a $b", "a $c", "a /b/"]
    assert len({of(source) for source in [*sources, "$number<1", "$number<2"]}) == 12


@pytest.mark.parametrize("text", ["$name", "-a", "a*", 'say "{hi}"', "@you", "/x/", "C:\\dir\\"])
def test_quoted_text_is_never_syntax(text):
    pattern = compile_pattern(quote(text))
    assert [len(pattern.phrases), pattern.variables] == [1, ()]
    assert not any(phrase.endswith("*") for phrase in pattern.required)
