import pytest

from search.text.sentences import split_sentences


@pytest.mark.parametrize(
    "marked",
    [
        "One. |Two! |Three? |four. |five",
        "Dr. Lee of Acme Inc. Europe paid the U.S. Army 3.14 at example.org. |Next.",
        "J. K. Rowling wrote it. |See No. 5 and Fig. 3. |No. |Not that.",
        "We took plan B. |Bob left. |So did I. |Ada stayed.",
        "It took 5 ms. |St. Louis won.",
        "Doors open at 9 a.m. |They close at 5 p.m. Monday.",
        "Pears, e.g. Bosc, etc. are sold. |Plums etc. |Figs are not.",
        'He said “Stop.” |Then "Why?" she asked. |Wait... what?',
        "It is old.[1] |It is big.",
        "1. First. |It rose 5. |May was good. |It is 10. |5 are left.",
        "Am 3. März kam z. B. Anna. |Der 2. Tag kostet 5 € inkl. Versand. |Bis 3. 4. 2025.",
        "你好。|再见！|好吗？|“是。”|他说!|好",
        "यह घर है। |वह नहीं।",
    ],
)
def test_where_sentences_end(marked):
    assert split_sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


def test_blank_text_has_no_sentence():
    assert split_sentences(" ") == []
