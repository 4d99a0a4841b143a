"""Reads the figures back from a benchmark's Markdown."""

import re


def tables(*sections):
    """Each table as its rows by their first cell, and each row as its cells by heading."""
    found = []
    for block in re.findall(r"(?m)(?:^\|.*\n)+", "\n".join(sections)):
        header, _, *rows = (
            [c.strip() for c in line.split("|")[1:-1]] for line in block.splitlines()
        )
        found.append({row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in rows})
    return found


def number(cell):
    """The first in it."""
    return float(re.search(r"[\d.]+", cell.replace(",", ""))[0])
