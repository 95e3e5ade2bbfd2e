"""Whether a robots meta tag or an X-Robots-Tag header asks that a page not be listed."""

import re

# Not after a colon: "googlebot: noindex" is for another, and "max-image-preview: none" no refusal.
_REFUSAL = re.compile(r"(?:^|,|aigents:)\s*(?:noindex|none)\b", re.IGNORECASE)


def says_noindex(directives: str) -> bool:
    return bool(_REFUSAL.search(directives[:500]))
