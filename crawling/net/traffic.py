"""How much this process has fetched. A job's share is the difference between two readings."""

from dataclasses import dataclass


@dataclass(slots=True)
class Traffic:
    answers: int = 0
    size: int = 0

    def count(self, body: bytes) -> None:
        self.answers += 1
        self.size += len(body)


TRAFFIC = Traffic()
