"""Guess the legacy encoding of text that declares none and is not UTF-8.

Statistics go astray on English with a lone "£" or "é". So text that is well spelt in one Western
language when read as windows-1252 is taken to be that, and chardet judges the rest.
"""

import re

_SAMPLE_BYTES = 16_384
_ALPHABETS = ("äöüßé", "àâçéèêëîïôœùûü", "áéíñóúü", "áàâãçéêíóôõú", "àèéìòù", "åäöé", "æøåé")
_PUNCTUATION = re.compile(r"[\xa0\xad‘’“”„–—…«»•®™°]|[€£¥¢©§·±×½¼¾²³ºª](?![^\W\d])|(?<!\w)[¿¡µ]")
_FOREIGN_RUN = re.compile(r"[^\x00-\x7f]{4}|(?<![a-z])[^\x00-\x7f]{2,}(?![a-z])")
# Python's names for the encodings that browsers detect, with the names that browsers use.
_CANDIDATES = {
    **{f"cp{page}": f"windows-{page}" for page in (874, *range(1250, 1259))},
    **{f"iso8859-{part}": f"iso-8859-{part}" for part in (2, 5, 6, 7, 8)},
    "koi8-r": "koi8-r",
    "koi8-u": "koi8-u",
    "cp866": "ibm866",
    "mac-roman": "macintosh",
    "gb18030": "gb18030",
    "big5hkscs": "big5",
    "cp932": "shift_jis",
    "euc_jis_2004": "euc-jp",
    "cp949": "euc-kr",
}


def guess_encoding(body: bytes) -> str:
    sample = _sample(body)
    if _is_western(sample.decode("cp1252", "replace")):
        return "windows-1252"
    import chardet

    found = chardet.detect(sample, include_encodings=_CANDIDATES, compat_names=False)
    return _CANDIDATES.get(found["encoding"] or "", "windows-1252")


def _sample(body: bytes) -> bytes:
    """The stretches of text that are not ASCII, so that markup does not drown them."""
    first = re.search(rb"[\x80-\xff]", body)
    start = max(first.start() - 200, 0) if first else 0
    stretches = re.split(rb"[<>\n]", body[start : start + 64 * _SAMPLE_BYTES])
    return b"\n".join([each for each in stretches if not each.isascii()])[:_SAMPLE_BYTES]


def _is_western(text: str) -> bool:
    words = _PUNCTUATION.sub(" ", text).lower()
    letters = {letter for letter in set(words) if not letter.isascii()}
    return any(letters <= set(each) for each in _ALPHABETS) and not _FOREIGN_RUN.search(words)
