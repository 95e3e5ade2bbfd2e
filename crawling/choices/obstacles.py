"""Why a pasted address cannot be read, and what to do next."""

import re
from typing import Literal, NamedTuple

from crawling.download.outcomes import LoadFailure
from crawling.translators.wall_wording import BOT_CHECK, DENIED, GATES

Remedy = Literal["", "sign-in", "browser", "feed-reader"]

_COOKIES = (
    "Open the page in your browser and get past that. Then copy the Cookie header of its request "
    "from the developer tools (F12, Network), and give it to Aigents."
)
_REFUSED = (
    "If you have an account, give Aigents its cookies. Otherwise the site may refuse programs or "
    "this server's address: try a browser or a proxy, or look for its feed."
)
_STEPS: list[tuple[str, str, Remedy]] = [
    ("|".join(map(re.escape, GATES)), _COOKIES, "sign-in"),
    (r"answered 401\b", "It asks for a user name and a password.", "sign-in"),
    (rf"{re.escape(BOT_CHECK)}|{re.escape(DENIED)}|answered 40[23]\b", _REFUSED, "browser"),
    (r"by its scripts", "Then restart Aigents, and look again.", ""),
    (r"AIGENTS_ALLOW_NETWORKS", "Whoever runs this Aigents can do that, and restart it.", ""),
]


class Obstacle(NamedTuple):
    why: str
    step: str
    remedy: Remedy = ""

    def __str__(self) -> str:
        return f"{self.why} {self.step}"


def obstacle_of(failure: LoadFailure, url: str) -> Obstacle:
    # A crawl's message ends with advice for a site that is already watched.
    why = re.sub(r" [^.]*(?:Access tab|at the next check)\.$", "", failure.why)
    why = why.removeprefix(f"{url}: ")
    if failure.forbidden:
        step = (
            "Aigents obeys that for pages. If this is a feed, it can fetch it as feed readers do."
        )
        return Obstacle(why, step, "feed-reader")
    for sign, step, remedy in _STEPS:
        if re.search(sign, failure.why):
            return Obstacle(why, step, remedy)
    if failure.gone or failure.empty:
        return Obstacle(why, "Check the address, or watch it anyway to hear when it appears.")
    return Obstacle(why, "Look again later, or watch it anyway: Aigents keeps trying.")
