"""What is done in the browser before a site is read, and how it went."""

from dataclasses import dataclass, field, replace

MOST_STEPS = 30
DEFAULT_LOADS = 50
MOST_LOADS = 200
MOST_WAIT_SECONDS = 30
# The checks that fail before a list is believed to have lost its plain end.
_MOST_DOUBTS = 4

ACTIONS = {
    "click": "Click",
    "fill": "Fill in",
    "secret": "Fill in a password",
    "choose": "Choose from a list",
    "wait": "Wait",
    "scroll": "Scroll",
    "more": "Load more until it ends",
    "open": "Go to an address",
}
_PHRASES = {
    "click": "click “{target}”",
    "fill": "fill in “{target}”",
    "secret": "fill in “{target}”",
    "choose": "choose “{value}” in “{target}”",
    "wait": "wait for “{target}”",
    "scroll": "scroll to “{target}”",
    "more": "load more with “{target}”",
    "open": "go to {target}",
}
_WITHOUT_TARGET = {
    "wait": "wait {value} s",
    "scroll": "scroll to the end",
    "more": "load more by scrolling",
}


@dataclass(frozen=True, slots=True)
class Step:
    action: str
    target: str = ""  # a visible text or label, a CSS selector, or the address to open
    value: str = field(default="", repr=False)  # a text, an option, seconds, or the most loads
    optional: bool = False  # it is skipped if its target is not on the page

    def __str__(self) -> str:
        phrase = (_PHRASES if self.target else _WITHOUT_TARGET)[self.action]
        return phrase.format(target=self.target, value=self.value)


@dataclass(slots=True)
class StepOutcome:
    results: list[str] = field(default_factory=list)  # a few words for each step that passed
    error: str = ""
    notice: str = ""
    picture: bytes = field(default=b"", repr=False)  # JPEG


@dataclass(frozen=True, slots=True)
class ListEnd:
    """Where loading more came to an end."""

    loads: int
    lines: int  # of the page's text
    stalled: bool  # a last try brought nothing, as it does when the site is slow or broken
    doubts: int = 0  # the checks in a row that have stalled since
    doubted_loads: int = 0  # after how many they did

    def after(self, end: "ListEnd") -> "ListEnd":
        """`end` if it is to be believed. Otherwise this one, with a doubt more."""
        is_as_long = end.loads >= self.loads or end.lines >= self.lines
        if not end.stalled or (self.stalled and is_as_long):
            return end
        doubts = self.doubts if end.loads == self.doubted_loads else 0
        if doubts >= (1 if self.stalled else _MOST_DOUBTS):
            return end
        return replace(self, doubts=doubts + 1, doubted_loads=end.loads)
