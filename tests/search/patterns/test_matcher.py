import pytest

from search.patterns import Matcher, compile_pattern
from search.patterns.scan import Scan
from search.patterns.sentence import Sentence


def find(source, text, language="", named=None, **domains):
    pattern = compile_pattern(source, domains, named or {})
    return list(Matcher({"topic": pattern}).find([text], language))


def values(*args, **options):
    return [tuple(match.vars.values()) for match in find(*args, **options)]


@pytest.mark.parametrize(
    ("source", "hit", "miss"),
    [
        ("art", "Modern ART.", "We start."),
        ("vacuum", "Run vacuum's pass.", "Set vacuum_cost."),
        ("ship*", "It shipped.", "A spaceship."),
        ('"wind farm*"', "Two wind farms.", "Wind on farms."),
        ("wind farm", "Wind and a farm.", "Wind. Farm."),
        ('"wind farm"', "A wind-farm.", "Wind, farm."),
        ("wind-farm", "A wind\u00a0farm.", "Wind - farm."),
        ("(oslo go)", "Go to Oslo.", "Go home."),
        ("{tea,coffee}", "Coffee.", "Milk."),
        ("{404,500}", "Error 500.", "Error 404,500."),
        ("{1,000 2,000}", "Over 2,000.", "Just 2."),
        ("java -[an island]", "Island, an idea: Java.", "Java is an old island."),
        ("java -(big island)", "Java is big.", "The island Java is big."),
        ("free -$money", "It is free.", "Free from $5."),
        ("$10", "Just $10.", "Just $10.50."),
        ("node.js", "Node.js is out.", "Node JS is out."),
        ("c#", "We use C#.", "We use C."),
        (r"/cve-\d+-\d+/", "See (CVE-2025-12).", "See CVE-2025-12b."),
        (r"/^r\d$/", "Take R2 home.", "Take R2D2 home."),
        ("/café/", "The CAFE.", "The cafes."),
        ("strasse", "Die Stra\u00adße.", "Die Strassen."),
        ("ＵＳＢ", "usb", "usb3"),
        ("“it's here”", "It’s here.", "Its here."),
        ('"℃ max"', "At 5℃ max.", "At 5℃."),
        ("acme", "Acme™ tools.", "Acmes."),
        ("мой", "МОЙ дом.", "Мои дома."),
        ("भारत", "भारत में", "भारतीय"),
        ("linux", "使用Linux系统", "使用Linuxes"),
        ("工程", "招聘工程师", "工人的程序"),
        ("ガス", "ｶﾞｽです", "カス"),
        ("ราคา", "สินค้าราคาถูก", "สินค้า"),
    ],
)
def test_terms_and_groups(source, hit, miss):
    assert values(source, hit) == [()]
    assert values(source, miss) == []


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("$who left", "Today, Ada King left; Bob left.", [("Ada King",), ("Bob",)]),
        ("$who left", "Today, left.", []),
        ("hired $who", "They hired, then hired Bob, a cook.", [("Bob",)]),
        ("hired $who", "They hired “Bob”.", [("Bob",)]),
        ("bought $what", "We bought Acme (UK).", [("Acme (UK)",)]),
        ("needs $what", "Needs: C++!", [("C++",)]),
        ("for $what", "For $1,299 a year, or less", [("$1,299 a year",)]),
        ("from $where to", "From Rome, Italy to Oslo", [("Rome, Italy",)]),
        ("status $state", "7\tStatus\tOn hold\tAda", [("On hold",)]),
        ("$item $money", "7\tBlue mug\t$5", [("Blue mug", "$5")]),
        ("hired $first $rest", "We hired Jean-Luc van Dam.", [("Jean-Luc", "van Dam")]),
        ("$first $rest left", "So, Ada K. Noel left", [("Ada", "K. Noel")]),
        ("(oslo $role)", "Oslo needs cooks, now", [("needs cooks",)]),
        ("$买方 收购 $对象", "昨天，甲公司收购乙公司。", [("甲公司", "乙公司")]),
        ("招聘 $word", "本公司招聘工程师。", [("工程师",)]),
        ("mr $word", "Mr O’Hara came", [("O’Hara",)]),
        ("cost $money today", "It cost $5 or $6 today", [("$5",)]),
        ("$money today", "It cost $5 or $6 today", [("$6",)]),
        ("cost $p:money>=10<20", "Cost: $5, $10, $15", [("$10",)]),
        ("$p:percent < 5 off", "2% or 9% off", [("2%",)]),
        ("low $n:number=-5", "Low: 5, then −5", [("−5",)]),
        ("$money", "$5, $6 and $5 again", [("$5",), ("$6",)]),
        ("$number gb", "16GB or 32 GB", [("16",), ("32",)]),
        ("$number °C", "Now 5℃", [("5",)]),
        ("$number million fans", "It has 1.2 million fans", [("1.2",)]),
        ("$number fans", "It has 1.2 million fans", [("1.2 million",)]),
        ("since $number", "Since 2025-03-03, v1.2.3 had 40", [("40",)]),
        ("($number seats)", "Seats: 40", [("40",)]),
        ("($word rust)", "We love Rust", [("love",)]),
        ("($number $money)", "$5 for 7", [("$5", "7")]),
        (r"$v:/v\d+(\.\d+)*/ out", "(v1.2.3) is out", [("v1.2.3",)]),
        ("{[$who won] [winner $who]}", "Ada won; winner: Bob", [("Ada",), ("Bob",)]),
    ],
)
def test_variables(source, text, expected):
    assert values(source, text) == expected


def test_a_domain_gives_its_longest_value():
    assert values("$tint mug", "A dark red mug", tint='{red "dark red"}') == [("dark red",)]


def test_a_domain_may_hold_variables_and_a_condition():
    [match] = find("disk $size", "A disk of 2 or 512 GB", size="$n {gb tb}", n="number>10")
    assert match.vars == {"size": "512 GB", "n": "512"}
    assert match.parsed == {"n": {"kind": "number", "value": 512}}


def test_a_name_used_twice_is_numbered():
    assert find("$number to $number", "5 to 7")[0].vars == {"number": "5", "number_2": "7"}


def test_a_named_topic_keeps_its_own_domains():
    named = {"Paint": ("$tint paint", {"tint": "{red blue}"})}
    found = find("@paint for $money", "Blue paint for $9", named=named, tint="green")
    assert [match.vars for match in found] == [{"tint": "Blue", "money": "$9"}]


def test_marks_tell_terms_from_values():
    [match] = find("$who {buys bought} $what for $money", "Hi. So, Acme bought Zed for $5.")
    marked = [(match.sentence[start:end], name) for start, end, name in match.marks]
    assert marked == [
        ("Acme", "who"),
        ("bought", ""),
        ("Zed", "what"),
        ("for", ""),
        ("$5", "money"),
    ]


@pytest.mark.parametrize(
    ("text", "language", "value"),
    [
        ("Total 1.299", "en", 1.299),
        ("Total 1.299", "de", 1299),
        ("Das ist das Total der Stücke: 1.299", "", 1299),
        ("Total for De Beers: 1,299", "", 1299),
    ],
)
def test_the_language_settles_an_ambiguous_number(text, language, value):
    assert find("total $number", text, language)[0].parsed["number"]["value"] == value


def test_matches_of_all_topics_come_in_text_order():
    sources = {"late": "omega", "early": "alpha", "twin": "[ALPHA]"}
    matcher = Matcher({key: compile_pattern(source) for key, source in sources.items()})
    found = [(m.block, m.key) for m in matcher.find(["", "Omega\0.", "é", "Alpha, omega."])]
    assert found == [(1, "late"), (3, "early"), (3, "twin"), (3, "late")]


def test_blocks_without_a_hit_are_never_cut(monkeypatch):
    cut = []
    monkeypatch.setattr(
        "search.patterns.matcher.split_sentences", lambda text: cut.append(text) or [text]
    )
    matcher = Matcher({0: compile_pattern("{wind solar} farm")})
    assert len(list(matcher.find(["A farm.", "Windy farms.", "A wind farm.", "Wind."]))) == 1
    assert cut == ["A wind farm."]


def test_a_very_long_sentence_is_matched_whole_and_shown_in_part():
    [match] = find("cost $money -free", "word " * 5000 + "cost $5 " + "word " * 5000)
    start, end, _ = match.marks[1]
    assert (match.sentence[start:end], len(match.sentence) < 500) == ("$5", True)


def doubling(bracket):
    topics = {"t0": ("{a [$number b]}", {})}
    for level in range(1, 31):
        topics[f"t{level}"] = (f"{bracket[0]}@t{level - 1} {{c @t{level - 1}}}{bracket[1]}", {})
    return topics


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("$x a " * 30 + "z", {}),
        ("{[" + "a " * 40 + "z] $number}", {}),
        ("(" + "[a $number] (b {a c}) " * 20 + ")", {}),
        ("$p:[$q:[$r:[a $x b] $number] a] b", {}),
        ("@t30", doubling("[]")),
        ("@t30", doubling("{}")),
        ("@t30", doubling("()")),
    ],
    ids=["free", "long", "any order", "domains", "topics []", "topics {}", "topics ()"],
)
def test_work_grows_no_faster_than_the_text(source, named):
    class Counting(Scan):
        steps = 0

        def end(self, node, at):
            self.steps += 1
            return super().end(node, at)

    def steps(repeats):
        scan = Counting(compile_pattern(source, {}, named), Sentence("a 1 b c " * repeats, ""))
        list(scan.matches())
        return scan.steps

    assert steps(240) <= 3 * steps(120)
    assert len(find(source, "a 1 b c " * 20 + "z", named=named)) <= 20
