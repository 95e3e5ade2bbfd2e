"""What the postings are asked for."""

from dataclasses import dataclass

MAX_PHRASE_WORDS = 32


@dataclass(frozen=True)
class Phrase:
    words: tuple[str, ...]
    prefix: bool = False  # the last word is only a beginning
    typed: str = ""  # its spelling, if that has punctuation: the index ignores it, topics do not

    @property
    def whole_words(self) -> tuple[str, ...]:
        return self.words[:-1] if self.prefix else self.words
