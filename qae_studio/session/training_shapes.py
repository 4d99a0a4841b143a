"""Shapes to train on, for a user who has none yet."""

from collections.abc import Generator
from pathlib import Path

import numpy as np

from qae_studio.geometry.generated import generate
from qae_studio.modalities import Modality

COUNT = 120
UPRIGHT = 3  # the first few, to mark as aligned


def write_practice_set(folder: Path, modality: Modality) -> Generator[Path, None, list[Path]]:
    """Generated chairs in random poses. Yields each file, and returns the upright ones."""
    random = np.random.default_rng(0)
    paths = [folder / f"chair-{number + 1:03}{modality.saved_as}" for number in range(COUNT)]
    for seed, path in enumerate(paths):
        turn = modality.random_turn(random, freely=False)
        if not path.exists():
            chair = modality.of_mesh(generate("chair", seed))
            modality.save(path, chair if seed < UPRIGHT else modality.turned(chair, turn))
        yield path
    return paths[:UPRIGHT]
