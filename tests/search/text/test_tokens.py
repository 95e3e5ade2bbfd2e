from hypothesis import given, settings
from hypothesis import strategies as st

from search.text import tokens
from search.text.tokens import tokenise
from search.text.words import words


def test_tokens():
    keys = tokenise('Pay $1,299.50, "max_size" write-ahead 10-20 招聘').keys
    assert " ".join(keys) == "pay $ 1,299.50 , ' max_size ' write ahead 10 - 20 招 聘"


@settings(max_examples=500)
@given(st.text("aB1 -_.,\"'\t$", max_size=12))
def test_the_ascii_path_gives_the_same_tokens(text):
    assert list(tokenise(text)) == [column[:-1] for column in tokenise(text + " й")]


@settings(max_examples=500)
@given(st.text("aB1 -_.’éßŁ\u00ad\u00a0\u2011—™²Ａ", max_size=12))
def test_the_latin_path_gives_the_same_words(text):
    assert words(text) == words(text + " й")[:-1]


def test_starts_word_agrees_with_the_tokeniser_on_every_character():
    whole = tokens.compiled(tokens._TOKEN)
    for character in map(chr, range(0x3100)):
        found = whole.match(character)
        assert tokens.starts_word(character) == bool(found and found[1]), hex(ord(character))
