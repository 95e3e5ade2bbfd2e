import numpy as np
import pytest

from search.latent import LatentSpace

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
