"""Chinese segmentation, F1 over word spans: `python -m benchmarks.chinese DATA_FOLDER`."""

import sys
import time
from collections.abc import Callable
from itertools import accumulate, pairwise
from pathlib import Path

import rjieba

from search.text.chinese import segment


def spans(words: list[str]) -> set[tuple[int, int]]:
    return set(pairwise(accumulate(map(len, words), initial=0)))


def f1(sentences: list[list[str]], cut: Callable[[str], list[str]]) -> float:
    pairs = [(spans(words), spans(cut("".join(words)))) for words in sentences]
    right = sum(len(expected & got) for expected, got in pairs)
    return 2 * right / sum(len(expected) + len(got) for expected, got in pairs)


def main(folder: Path) -> None:
    lines = (folder / "chinese" / "sentences.txt").read_text("utf-8").splitlines()
    sentences = [line.split() for line in lines if line.strip()]
    characters = sum(len(word) for words in sentences for word in words)
    print(f"{'':8}{'all':>8}{'odd lines':>11}{'even lines':>12}{'characters/s':>14}")
    for name, cut in {"jieba": rjieba.cut, "Aigents": segment}.items():
        started = time.process_time()
        whole = f1(sentences, cut)
        speed = characters / (time.process_time() - started)
        odd, even = f1(sentences[0::2], cut), f1(sentences[1::2], cut)
        print(f"{name:8}{whole:8.3f}{odd:11.3f}{even:12.3f}{speed:14,.0f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
