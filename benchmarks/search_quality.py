"""Mean nDCG@10 of every ranker, on folders loaded by `aigents index` and asked through the API.

    python -m benchmarks.search_quality DATA_FOLDER [--manual POSTGRESQL_HTML_FOLDER]

Cranfield asks long questions. The manual stands for short queries: its back-of-book index, which
is left out of the collection, gives queries (every fourth entry) and their answers.
With AIGENTS_EMBEDDING_MODEL set, the default ranker uses it and `embedding` is listed too.
"""

import argparse
import json
import math
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.scratch import open_scratch_store

Judged = list[tuple[str, set[str]]]


def write_cranfield(data: Path, folder: Path) -> Judged:
    def records(name):
        return map(json.loads, (data / "cranfield" / name).read_text().splitlines())

    for document in records("documents.jsonl"):
        (folder / f"{document['id']}.txt").write_text(f"{document['title']}\n\n{document['text']}")
    return [(q["text"], {f"{n}.txt" for n in q["relevant"]}) for q in records("queries.jsonl")]


def write_manual(manual: Path, folder: Path) -> Judged:
    from selectolax.lexbor import LexborHTMLParser

    for page in manual.glob("*.html"):
        if page.name != "bookindex.html":
            shutil.copy(page, folder)
    answers = defaultdict(set)
    for entry in LexborHTMLParser((manual / "bookindex.html").read_text()).css("dt[id^=ientry]"):
        heading = entry.text(deep=False).strip(" ,\n")
        # Names such as pg_dump are too easy to tell rankers apart.
        if heading.replace(" ", "").isalpha():
            for link in entry.css("a.indexterm"):
                answers[heading.lower()].add(link.attributes["href"].partition("#")[0])
    return list(answers.items())[::4]


def ndcg(ranking: list[str], relevant: set[str]) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    gained = sum(gain for gain, name in zip(gains, ranking, strict=False) if name in relevant)
    return gained / sum(gains[: len(relevant)])


def measure(name: str, folder: Path, judged: Judged) -> None:
    from django.test import Client

    from search.index.rankers import available_rankers

    def aigents(*arguments):
        command = [sys.executable, "-m", "aigents_site", *arguments, "--user", name]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    client = Client(headers={"Authorization": f"Token {aigents('token')}", "Host": "localhost"})
    aigents("index", str(folder))

    def ranking(query, ranker):
        answer = client.get("/api/v1/search/", {"q": query, "limit": 10, "ranker": ranker}).json()
        return [hit["url"].rpartition("/")[2] for hit in answer["results"]]

    print(f"{name}: {len(judged)} queries")
    for ranker in available_rankers():
        scores = [ndcg(ranking(query, ranker), relevant) for query, relevant in judged]
        error = statistics.stdev(scores) / math.sqrt(len(scores))
        print(f"  {ranker:<10}{statistics.mean(scores):.3f} ± {error:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--manual", type=Path)
    args = parser.parse_args()
    open_scratch_store()
    sets = [("cranfield", write_cranfield, args.data), ("manual", write_manual, args.manual)]
    for name, write, origin in sets:
        if origin:
            with tempfile.TemporaryDirectory() as folder:
                measure(name, Path(folder), write(origin, Path(folder)))


if __name__ == "__main__":
    main()
