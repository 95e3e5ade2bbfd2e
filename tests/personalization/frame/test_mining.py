import random
from dataclasses import replace

import numpy as np
import pytest

from personalization.frame.mining import training
from personalization.frame.mining.candidates import FEATURES, Blend, HostEvidence, recommend
from personalization.frame.mining.concepts import mine_concepts, name_concepts
from personalization.frame.mining.content import mine_likeness, mine_vocabulary
from personalization.frame.mining.repeats import short_titles
from personalization.frame.mining.structure import (
    MENU_WEIGHT,
    PageOutline,
    Structure,
    links_of,
    mine_structure,
)
from personalization.frame.mining.usage import mine_patterns, mine_rules, mine_transitions
from search.documents import Block, Document, Item, Link

SUBJECTS = ["soil compost harvest", "telescope orbit eclipse", "violin sonata tempo"]
SIZE = 30
FOOTER = Block("Subscribe to our newsletter")
DOCUMENTS = [
    Document(blocks=(Block(f"{SUBJECTS[n % 3]} item{n}"), Block(f"menu{n}", chrome=True), FOOTER))
    for n in range(SIZE)
]


def ring():
    """Each page links to the eight after it."""
    links = [[(f"/{(n + ahead) % SIZE}", False) for ahead in range(1, 9)] for n in range(SIZE)]
    return mine_structure([f"/{n}" for n in range(SIZE)], [PageOutline("", each) for each in links])


def evidence_of(visits, documents=DOCUMENTS, structure=None):
    structure, vocabulary = structure or ring(), mine_vocabulary(lambda: documents)
    concepts = mine_concepts(vocabulary)
    return HostEvidence(
        structure,
        mine_likeness(vocabulary),
        concepts,
        mine_transitions(visits, structure),
        mine_rules(visits, len(documents)),
        mine_patterns(visits, concepts),
    )


def features_of(evidence, visit, page):
    pages, features = evidence.weigh(visit)
    return dict(zip(FEATURES, features[pages.tolist().index(page)].tolist(), strict=True))


def test_boilerplate_and_menus_give_no_terms():
    spellings = mine_vocabulary(lambda: DOCUMENTS).spellings
    assert "compost" in spellings
    assert not {"newsletter", "menu3"} & set(spellings)


def test_items_count_as_main_text_and_doubtful_blocks_do_not():
    blocks = (Block("Our wares"), Block("Popular now", doubtful=True), Block("Pot", doubtful=True))
    links = tuple(Link(url, "", at) for at, url in enumerate(["/text", "/aside", "/pot"]))
    items = (Item("Pot", "/pot", start=2, end=3), Item("Kettle", "/kettle"))
    document = Document(blocks=blocks, links=links, items=items)
    assert dict(links_of(document)) == {"/text": 0, "/aside": 1, "/pot": 0, "/kettle": 0}
    assert set(mine_vocabulary(lambda: [document]).spellings) == {"wares", "kettle"}


def test_pages_that_lead_to_the_same_page_are_alike_though_no_visit_has_both():
    evidence = evidence_of([[0, 20, 4], [1, 20, 4], [2, 25, 9]] * 20)
    name = "leads where this page leads"
    assert features_of(evidence, [0], 1)[name] > 0.9 > features_of(evidence, [0], 2)[name]


def test_a_concept_is_named_by_its_terms_and_queries_move_a_term_up():
    vocabulary = mine_vocabulary(lambda: DOCUMENTS)
    concepts = mine_concepts(vocabulary)
    concept = concepts.vectors[1].argmax()
    written = name_concepts(concepts, vocabulary, {}).terms[concept]
    assert set(written[:3]) == {"telescope", "orbit", "eclipse"}
    assert name_concepts(concepts, vocabulary, {written[2]: 9}).terms[concept][0] == written[2]


def test_a_link_that_every_page_has_weighs_as_little_as_a_menu():
    outlines = [PageOutline("", [("/0", False), (f"/{n + 1}", n == 2)]) for n in range(8)]
    links = mine_structure([f"/{n}" for n in range(9)], [*outlines, PageOutline("", [])]).links
    assert links.row(1)[1].tolist() == pytest.approx([MENU_WEIGHT, 1])
    assert links.row(2)[1].tolist() == pytest.approx([MENU_WEIGHT, MENU_WEIGHT])


@pytest.mark.parametrize("pattern", ["{} | Acme", "Acme – {}", "{} :: Acme"])
def test_the_sites_name_is_dropped_from_titles(pattern):
    titles = ["One", "Two - and a half", "Three", "Four"]
    assert short_titles([(each, "") for each in (*map(pattern.format, titles), "Acme")]) == [
        *titles,
        "Acme",
    ]


def test_rules_have_support_confidence_and_lift():
    visits = [[0, 1], [1, 0, 1], [0, 1], [0], [1], [1], [2], [2], [2], [2]]
    (rule,) = mine_rules(visits, 3).strongest(10)
    assert rule == pytest.approx((0, 1, 0.3, 0.75, 1.5))


def test_transitions_do_not_run_from_one_visit_into_the_next():
    moves = mine_transitions([[0, 1, 2], [3, 1, 4], [0, 1, 2]], ring())
    assert [part.tolist() for part in moves.next_pages.row(1)] == [[2, 4], [2, 1]]
    assert not len(moves.next_pages.row(2)[0])


def test_visits_on_one_subject_make_one_pattern_in_which_recent_pages_weigh_more():
    patterns = evidence_of([[0, 3]] * 5 + [[1, 4]] * 3).patterns
    assert patterns.sizes.tolist() == [5, 3]
    assert patterns.pages.row(0)[0].tolist() == [3, 0]


def test_each_signal_stands_under_its_own_name():
    features = features_of(evidence_of([[20, 0, 1]] * 3), [20, 0], 1)
    raised = {"came next", "came next after the last two", "came later than the visit"}
    raised |= {"read with this page", "linked from this page", "chance of coming next", "popular"}
    silent = {"came next after the page before", "came later than this page", "links to this page"}
    silent |= {"linked from the page before", "shares terms with this page"}
    assert all(features[name] > 0 for name in raised)
    assert all(features[name] == 0 for name in silent)
    assert (features["early among its links"], features["length of the visit"]) == (1, 0.5)


def test_the_blend_learns_a_habit_that_no_prior_weight_knows():
    """Visitors take a page's last links, and the test is on pages that no one has left."""
    choose = random.Random(0).choice
    visits = [[start, start + choose([7, 8])] for start in [*range(20)] * 20]
    evidence = evidence_of(visits)
    learned = training.learn_blend(evidence, visits)
    assert learned.hit_rate > 0.9
    assert set(recommend(evidence, learned, [21], 2)) == {28, 29}
    assert set(recommend(evidence, Blend.prior(), [21], 2)) != {28, 29}


def test_too_few_visits_leave_the_prior_weights():
    assert training.learn_blend(evidence_of([[0, 1]]), [[0, 1]]).pack() == Blend.prior().pack()


def test_the_gradient_is_that_of_the_loss():
    numbers = np.random.default_rng(0)
    steps = [training.TrainingStep(numbers.random((n, len(FEATURES))), 1) for n in (3, 5)]
    blend = replace(Blend.prior(), outputs=numbers.normal(size=len(Blend.prior().outputs)))
    loss, slopes = training._loss_and_slopes(blend, steps)
    for name, slope in zip(["weights", "hidden", "biases", "outputs"], slopes, strict=True):
        nudge = numbers.normal(size=slope.shape) * 1e-4
        moved = replace(blend, **{name: getattr(blend, name) + nudge})
        change = training._loss_and_slopes(moved, steps)[0] - loss
        assert change == pytest.approx((slope * nudge).sum(), rel=0.05, abs=2e-6)


@pytest.mark.parametrize(
    "texts", [[""], ["", ""], ["word"], ["same"] * 5, ["数据库 索引", "数据库"]]
)
def test_a_tiny_or_empty_site_is_mined(texts):
    paths = [f"/{n}" for n in range(len(texts))]
    structure = mine_structure(paths, [PageOutline("", [])] * len(texts))
    evidence = evidence_of([[0]], [Document(blocks=(Block(t),)) for t in texts], structure)
    assert sorted(recommend(evidence, Blend.prior(), [0], 5)) == list(range(1, len(texts)))


def test_equal_input_packs_to_equal_bytes_and_reads_back():
    packed = ring().pack()
    assert packed == ring().pack() == Structure.unpack(packed).pack()
