import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from search.latent import LatentSpace, _strongest_axes

TEXTS = [
    text.split()
    for text in [
        "car engine wheel",
        "automobile engine wheel",
        "rose petal soil",
        "tulip petal soil",
    ]
]


def test_words_that_keep_the_same_company_lie_close():
    car, automobile, rose = LatentSpace.fit(TEXTS, 2).vectors([["car"], ["automobile"], ["rose"]])

    assert car @ automobile > 0.99
    assert abs(car @ rose) < 0.01


def test_stored_space_gives_the_same_vectors():
    space = LatentSpace.fit(TEXTS)

    stored = LatentSpace.unpack(space.pack())

    np.testing.assert_allclose(stored.vectors(TEXTS), space.vectors(TEXTS), atol=1e-3)


def test_rare_terms_can_be_left_out():
    assert set(LatentSpace.fit(TEXTS, min_texts=2).columns) == {"engine", "wheel", "petal", "soil"}


@pytest.mark.parametrize("texts", [[], [[]], [["one"]], [["one"], ["one"], []]])
def test_unknown_text_is_all_zeros_however_little_was_learned(texts):
    space = LatentSpace.unpack(LatentSpace.fit(texts).pack())

    assert space.vectors([["other"], []]).tolist() == [[0], [0]]


@pytest.mark.parametrize("vocabulary", [40, 400])
def test_axes_are_those_of_scikit_learn(vocabulary):
    counts = sparse.csr_array(np.random.default_rng(1).poisson(0.1, (120, vocabulary)) * 1.0)
    theirs = randomized_svd(counts, 12, n_iter=5, random_state=0)[2]
    cosines = (_strongest_axes(counts, 12) * theirs).sum(axis=1)
    assert abs(cosines) == pytest.approx(np.ones(12), abs=1e-4)
