"""Which USD files of a folder are only layers of another: they go with it, and are not posed."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from qae_studio.files.meshes.formats import format_for
from qae_studio.runtime.workers import run_in_workers


def layers_of_others(files: Iterable[Path]) -> set[Path]:
    layers = [file for file in files if file.suffix.lower() in (".usd", ".usda", ".usdc")]
    if len(layers) < 2:
        return set()
    results = run_in_workers((file, file, partial(_own_layers, file)) for file in layers)
    # One that cannot be read stays a source, and fails later with its cause.
    own = {_real(file): found for file, found in results if isinstance(found, list)}
    waiting = list(own.keys() - {layer for found in own.values() for layer in found})
    parts: set[Path] = set()
    while waiting:
        new = set(own.get(waiting.pop(), ())) - parts
        parts |= new
        waiting += new
    return {file for file in layers if _real(file) in parts}


def _real(file: Path) -> Path:
    return Path(os.path.realpath(file))  # Path.resolve raises on a loop of links


def _own_layers(file: Path) -> list[Path]:
    return format_for(file.suffix).load().own_layers(file)
