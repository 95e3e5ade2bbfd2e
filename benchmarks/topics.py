"""Suggested topics, on Reuters-21578: `python -m benchmarks.topics DATA_FOLDER`.

The stories are stored as a crawl stores a feed. A simulated reader checks 10 stories of one of the
8 commonest subjects. All the topics then suggested are run by the matcher over stories that were
not clicked. Where none is suggested or none matches, precision counts as 0.
"""

import argparse
import random
from collections import Counter
from pathlib import Path
from statistics import fmean

from benchmarks.relevance import Newsroom, read_stories
from personalization.feed.suggestions.learning import refresh_suggestions
from personalization.feed.suggestions.offers import Kind, open_suggestions
from search.patterns import Matcher, compile_pattern

CHECKS = 10


def measure(room: Newsroom, unseen: list[dict], subject: str, seed: int, removals: int):
    clicked = room.click([subject], CHECKS, removals, random.Random(f"{subject} {seed}"))
    refresh_suggestions(room.reader)
    patterns = [each.value for each in open_suggestions(room.reader) if each.kind == Kind.TOPIC]
    matcher = Matcher({pattern: compile_pattern(pattern) for pattern in patterns})
    seen = {url.rpartition("/")[2] for url in clicked}
    stories = [story for story in unseen if str(story["id"]) not in seen]
    found = [story for story in stories if any(matcher.find([story["title"], story["text"]]))]
    right = sum(subject in story["topics"] for story in found)
    wanted = sum(subject in story["topics"] for story in stories)
    return right / max(len(found), 1), right / wanted, patterns


def report(name, known, unseen, subjects, seeds, removals=0) -> None:
    print(f"\n{name:30}{'precision':>10}{'recall':>8}  the first seed's topics")
    room, means = Newsroom(known), []
    for subject in subjects:
        precisions, recalls, patterns = zip(
            *(measure(room, unseen, subject, seed, removals) for seed in seeds), strict=True
        )
        means.append((fmean(precisions), fmean(recalls)))
        print(f"{subject:30}{means[-1][0]:10.3f}{means[-1][1]:8.3f}  {'  '.join(patterns[0])}")
    precision, recall = map(fmean, zip(*means, strict=True))
    print(f"{'mean':30}{precision:10.3f}{recall:8.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    stories, seeds = read_stories(args.folder), range(args.first_seed, args.first_seed + args.seeds)
    counted = Counter(subject for story in stories for subject in story["topics"])
    subjects = [subject for subject, _ in counted.most_common(8)]
    report("The other stored stories", stories, stories, subjects, seeds)
    report("The same, with 10 removed", stories, stories, subjects, seeds, removals=10)
    half = len(stories) // 2
    report("Later stories, never stored", stories[:half], stories[half:], subjects, seeds)


if __name__ == "__main__":
    main()
