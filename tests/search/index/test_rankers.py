import math
import random

import pytest
from django.utils import timezone

from aigents_lib.errors import BadInputError
from search.index import tasks
from search.index.models import SourceIndex, Space, Vector, unlearned
from search.index.rankers import available_rankers
from tests.support.library import Library

SUBJECTS = {
    "car": ["engine", "wheel", "brake", "road", "fuel", "gear", "driver", "tyre"],
    "garden": ["petal", "soil", "seed", "root", "weed", "bloom", "spade", "hedge"],
    "sea": ["wave", "sail", "tide", "anchor", "hull", "harbour", "mast", "keel"],
}


def pages_on_subjects(count):
    chance = random.Random(1)
    return {
        f"{subject}{n}": " ".join([*chance.sample(words, 5), f"{subject}{n % 2 * 'ish'}"])
        for subject, words in SUBJECTS.items()
        for n in range(count)
    }


@pytest.fixture
def library(user):
    return Library(user).add(pages_on_subjects(20)).learn()


@pytest.fixture(params=list(available_rankers()))
def ranker(request):
    return request.param


def test_page_with_more_of_the_words_comes_first(user, ranker):
    pages = {"one": "otter plain text", "both": "otter river text", "none": "unrelated matter here"}
    library = Library(user).add(pages)

    assert library.ranking("otter river", ranker=ranker) == ["both", "one"]
    assert library.learn().ranking("otter river", ranker=ranker)[:2] == ["both", "one"]


def test_operators_and_phrases_are_strict_under_every_ranker(library, ranker):
    words = {name: text.split() for name, text in pages_on_subjects(20).items()}

    def having(test):
        return {name for name, held in words.items() if test(held)}

    both = having(lambda held: "engine" in held and "wheel" in held)
    assert library.found("engine AND wheel", ranker=ranker) == both
    assert not library.found("engine -wheel", ranker=ranker) & having(lambda held: "wheel" in held)
    side_by_side = having(lambda held: "engine wheel" in " ".join(held))
    assert library.found('"engine wheel"', ranker=ranker) == side_by_side
    assert library.found("engine site:other.example", ranker=ranker) == set()


def test_page_is_found_before_any_model_knows_it(library, ranker):
    library.add({"new": "engine walrus"})

    assert library.ranking("walrus engine", ranker=ranker)[0] == "new"


def test_bm25_and_cosine_follow_their_formulas(user):
    library = Library(user).add({"a": "otter otter river", "b": "beaver"})
    idf, discount = math.log(1 + 1.5 / 1.5), 0.25 + 0.75 * 3 / 2

    scores = [library.search("otter", ranker=name).hits[0].score for name in ("bm25", "vector")]

    assert scores == pytest.approx([idf * 2 / (2 + 1.5 * discount), math.sqrt(2 / 3)])


def test_concepts_reach_pages_on_the_subject_that_lack_the_word(library):
    beyond = library.found("engine", ranker="concept") - library.found("engine", ranker="bm25")

    assert beyond
    assert all(name.startswith("car") for name in beyond)


def test_blend_is_in_order_beyond_the_pages_that_it_reranks(user):
    library = Library(user).add(pages_on_subjects(110)).learn()
    question = "engine wheel petal soil wave sail"

    results = library.search(question)

    scores = [hit.score for hit in results.hits]
    assert len(scores) > 200
    assert scores == sorted(scores, reverse=True)
    assert library.ranking(question) != library.ranking(question, ranker="bm25")


def test_blend_puts_pages_with_every_word_first_however_unusual(library):
    library.add({"odd": "engine petal " + "filler " * 200}).learn()

    assert library.ranking("engine petal")[0] == "odd"


def test_few_new_pages_are_folded_in_and_many_start_a_new_generation(library):
    first = Space.objects.get()

    library.add({"new": "engine wheel"}).learn()
    assert Space.objects.get() == first
    assert Vector.objects.count() == 61

    library.add({f"more{n}": "engine road" for n in range(20)}).learn()
    assert Space.objects.get(current=True) == Space.objects.get() != first
    assert Vector.objects.count() == 81


def test_changed_source_is_handed_to_a_worker_once(library, monkeypatch):
    sent = []
    monkeypatch.setattr(type(tasks.learn_sources), "enqueue", lambda _, ids: sent.extend(ids))
    SourceIndex.objects.update(changed_at=timezone.now() - tasks.QUIET)
    tasks.learn_changed_sources()
    assert sent == []

    library.remove("car0")
    tasks.learn_changed_sources()
    tasks.learn_changed_sources()
    assert sent == [library.source.pk]

    tasks.learn_sources([library.source.pk])
    assert not unlearned()


@pytest.mark.parametrize(
    ("name", "hint"), [("best", "bm25"), ("embedding", "AIGENTS_EMBEDDING_MODEL")]
)
def test_ranker_that_is_not_there_is_refused_with_a_hint(user, name, hint):
    with pytest.raises(BadInputError, match=hint):
        Library(user).search("otter", ranker=name)
