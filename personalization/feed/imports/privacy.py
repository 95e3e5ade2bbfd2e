"""What of a browser's records may be learned from: public pages, without query strings."""

import re

from crawling.net.locators import host_of, normalise, origin_of
from crawling.translators.cleaning import clean

_PRIVATE_HOST = re.compile(
    r"""[^.]+ | [\d.]+ | .*:.*
      | .+\.(?:local|localhost|localdomain|lan|home|corp|internal|intranet|onion|arpa|ts\.net)
      | (?:.+\.)? (?: (?:web)?mail | outlook | inbox | accounts? | log[io]n | signin | auth | sso
                    | id | my | myaccount | secure | admin | intranet | vpn | portal
                    | dashboard | console | app | calendar | drive | meet
                    | pay | billing | checkout | patients?
                  ) \.(?!com?\.)[^.]+\..+
      | .*(?:bank|paypal|porn|xxx).*
      | (?:.+\.)? (?: slack\.com | discord\.com | notion\.so | zoom\.us | dropbox\.com | claude\.ai
                    | sharepoint\.com | atlassian\.net | office\.com | live\.com | icloud\.com
                    | docs\.google\.com | messenger\.com | whatsapp\.com | telegram\.org
                    | chatgpt\.com | 1password\.com )""",
    re.VERBOSE,
)
_PRIVATE_PATH = re.compile(
    r"""/(?: log-?(?:in|out) | sign[-_]?(?:in|out|up) | o?auth2? | sso | (?:my-?)?accounts?
           | (?:wp-)?admin | password\w* | reset[-\w]* | checkout | cart | basket | orders?
           | billing | invoices? | inbox | messages | dashboard | unsubscribe | settings | search
         ) (?:[/.]|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_PRIVATE_QUERY = re.compile(
    r"(?:^|&)(?:q|s|query|wd|search\w*|\w*token|\w*key|code|auth|sig\w*|password|e?mail)=",
    re.IGNORECASE,
)
_CREDENTIALS = re.compile(r"\w+://[^/?#]*@")
_ADDRESS = re.compile(r"://|@|^www\.|\d{6}|\?\w+=")
_LONGEST_TEXT = 1000


def public_address(url: str) -> str:
    """The page's address without its query, or nothing if it looks private or is a search."""
    if _CREDENTIALS.match(url) or not (normal := normalise(url)):
        return ""
    address, _, query = normal.partition("?")
    is_private = (
        _PRIVATE_HOST.fullmatch(host_of(address))
        or _PRIVATE_PATH.search(address.removeprefix(origin_of(address)))
        or _PRIVATE_QUERY.search(query)
    )
    return "" if is_private else address


def public_words(text: str) -> str:
    """Without web and mail addresses, handles and long numbers."""
    parts = clean(text[:_LONGEST_TEXT]).split()
    return " ".join(part for part in parts if not _ADDRESS.search(part))
