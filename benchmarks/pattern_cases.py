"""Labelled pattern cases: `python -m benchmarks.pattern_cases CASES.jsonl`.

Each line has `pattern`, optional `domains`, `text`, and either `matches` (the variables of each
match, in order) or `"error": true`. Given a folder, it reads `pattern-cases.jsonl` in or beside it.
"""

import json
import sys
from pathlib import Path

from crawling.translators.plain import paragraphs
from search.patterns import Matcher, PatternError, compile_pattern


def outcome(case: dict) -> list[dict[str, str]] | None:
    try:
        pattern = compile_pattern(case["pattern"], case.get("domains", {}))
    except PatternError:
        return None
    return [match.vars for match in Matcher({0: pattern}).find(paragraphs(case["text"]))]


def main(path: Path) -> int:
    places = (path, path / "pattern-cases.jsonl", path.parent / "pattern-cases.jsonl")
    file = next(filter(Path.is_file, places), path)
    cases = [json.loads(line) for line in file.read_text("utf-8").splitlines() if line.strip()]
    wrong = [(case, got) for case in cases if (got := outcome(case)) != case.get("matches")]
    for case, got in wrong:
        print(
            f"{json.dumps(case, ensure_ascii=False)}\n  gave {'an error' if got is None else got}"
        )
    print(f"{len(cases) - len(wrong)} of {len(cases)} cases hold")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
