"""The state of the store, as the API and `aigents storage --json` give it."""

from typing import Any

from personalization.feed.memory.budget import current_budget
from personalization.feed.memory.usage import usage


def storage_record() -> dict[str, Any]:
    budget, used = current_budget(), usage()
    return {
        "size": used.size,
        "budget": budget.size,
        "busy": budget.busy,
        "parts": [part._asdict() for part in used.parts],
        "ran_at": budget.ran_at and budget.ran_at.isoformat(),
        "forgotten": budget.forgotten,
        "problem": budget.problem,
    }
