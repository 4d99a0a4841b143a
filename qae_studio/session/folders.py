"""Where the user sees each file to be. A zip archive is a folder, wherever it was unpacked."""

import os
from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from qae_studio.files.discover import path_order
from qae_studio.files.places import stable_path

shown_path = lru_cache(maxsize=1 << 15)(stable_path)


@lru_cache(maxsize=1 << 15)
def folder_of(path: Path) -> str:
    """As text, which is several times as quick to group by."""
    return str(shown_path(path).parent)


def by_folder(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """The folders by name, and in each its files in the order given."""
    folders: dict[str, list[Path]] = {}
    for path in paths:
        folders.setdefault(folder_of(path), []).append(path)
    return {name: folders[name] for name in sorted(folders, key=lambda f: path_order(f.casefold()))}


def folder_titles(folders: Iterable[str]) -> dict[str, str]:
    """Each without the start that all share."""
    parts = {folder: folder.rstrip(os.sep).split(os.sep) for folder in folders}  # noqa: PTH206
    shared = sum(
        takewhile(bool, (len(set(each)) == 1 for each in zip(*parts.values(), strict=False)))
    )
    return {name: "/".join(own[shared:]) or own[-1] or name for name, own in parts.items()}
