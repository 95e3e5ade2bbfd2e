"""A pattern that is refused, with the place and what to change."""

from search.errors import BadInputError


class PatternError(BadInputError):
    """`column` counts from 1 in the pattern itself, also for a fault in something that it uses."""

    def __init__(self, column: int, problem: str) -> None:
        super().__init__(column, problem)
        self.column = column
        self.problem = problem

    def __str__(self) -> str:
        return f"Pattern, column {self.column}: {self.problem}"


class UnknownTopicError(PatternError):
    """`@name` names none of the topics that the compiler was given."""
