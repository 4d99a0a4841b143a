"""Results on standard output, as plain lines that are never wrapped or read as markup."""

import sys

from qae_studio.files.places import stable_text
from qae_studio.printable import printable


def say(line: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(stable_text(line)).encode(encoding, "backslashreplace").decode(encoding))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
