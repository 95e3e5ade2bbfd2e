"""Guess the legacy encoding of text that declares none and is not UTF-8."""


def guess_encoding(body: bytes) -> str:
    import webencodings
    from charset_normalizer import from_bytes

    best = from_bytes(body).best()
    found = best and webencodings.lookup(best.encoding.replace("_", "-"))
    return found.name if found else "windows-1252"
