import pytest

from search.text.chinese import segment
from search.text.words import guess_language, is_stop_word, stems, words


def test_words_are_the_same_whatever_else_the_text_holds():
    plain = "Write-ahead max_size, v1.2"
    assert words(plain) == ["write", "ahead", "max", "size", "v1", "2"]
    assert words(f"{plain}—Ca\u00adfé भारत") == [*words(plain), "cafe", "भारत"]


def test_scripts_without_a_dictionary_give_pairs():
    assert words("カメラ") == ["カメ", "メラ"]


def test_stems_follow_the_language():
    assert stems("Running dogs, книги") == ["run", "dog", "книг"]
    assert stems("Katzen", "de-AT") == stems("Katze", "de")
    assert stems("dogs", "xx") == ["dogs"]
    assert stems("dogs 手机", "zh") == ["dog", "手机"]


def test_stop_words():
    assert all(map(is_stop_word, ["The", "für", "的"]))
    assert not is_stop_word("price")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The price of it is high.", "en"),
        ("Der Preis ist nicht hoch.", "de"),
        ("Le prix est dans la liste.", "fr"),
        ("Цена выросла.", "ru"),
        ("使用 Debian 系统", "zh"),
        ("新しいカメラです", "ja"),
        ("De Beers 1,299", ""),
    ],
)
def test_language_is_guessed(text, language):
    assert guess_language(text) == language


@pytest.mark.parametrize(
    "expected",
    [
        "我 的 目的 是 了解 中国 。",  # function words, also inside real words
        "学生 们 买 了 三 个 苹果",  # a suffix, and a numeral with its measure word
        "研究 生命 的 起源",  # longest-first from the left alone would take 研究生
        "北京 大学 使用 Linux 6.1",
    ],
)
def test_chinese_is_segmented(expected):
    assert segment(expected.replace(" ", "").replace("6", " 6")) == expected.split()


def test_specialist_terms_win_over_function_words_and_the_dictionary():
    text = "饿了么研究生命科学"
    assert "饿了么" not in words(text)
    terms = frozenset({"饿了么", "研究生", "研究生命", "linux"})
    assert words(text, terms) == ["饿了么", "研究生命", "科学"]


def test_a_specialist_term_may_mix_scripts():
    assert words("买了T恤衫和卡拉OK机", frozenset({"卡拉OK"}))[-2:] == ["卡拉ok", "机"]
