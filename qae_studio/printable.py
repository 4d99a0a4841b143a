"""Names as they may be shown."""

import unicodedata

_UNSAFE = ("Cc", "Cs", "Zl", "Zp")  # controls, bytes that are not UTF-8, and line breaks


def printable(text: str) -> str:
    """Spells out whatever a terminal would obey, or could not encode."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _UNSAFE else c for c in text)
