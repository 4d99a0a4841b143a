"""Shapes to train on, for a user who has none yet, and the settings that show them gathering."""

from collections.abc import Generator
from pathlib import Path

import numpy as np

from qae_studio.learning.settings import NOUNS, Representation, TrainSettings
from qae_studio.modalities import training_modality
from qae_studio.session.runs import Plan, runs_folder

KIND = "duck"
COUNT = 64


def practice_settings(representation: Representation) -> TrainSettings:
    """On voxels nothing guesses the poses beforehand: the quotient loss has to find them.

    The first four steps see only the marked shape, which says which way is up (section 3.6).
    """
    if representation != "voxels":
        return TrainSettings.usual(representation)
    return TrainSettings(
        steps=200, batch_size=8, pretrain=0.02, warm_start=False, from_scratch=True
    )


def practice_folder(representation: Representation) -> Path:
    pictures = "s" if representation == "voxels" else f" {NOUNS[representation]}"
    return runs_folder() / f"generated {KIND}{pictures}"


def is_practice(plan: Plan) -> bool:
    folder = practice_folder(plan.settings.representation)
    return any(path.parent == folder for path in plan.paths[:1])


def write_practice_set(folder: Path, settings: TrainSettings) -> Generator[Path, None, list[Path]]:
    """In random poses, but for the first. Yields each file, and returns those to mark."""
    from qae_studio.geometry.generated import generate

    modality, random = training_modality(settings), np.random.default_rng(0)
    paths = [folder / f"{KIND}-{number + 1:02}{modality.saved_as}" for number in range(COUNT)]
    for seed, path in enumerate(paths):
        turn = modality.random_turn(random, freely=False)
        if not path.exists():
            shape = modality.of_mesh(generate(KIND, seed))
            is_turned = seed and settings.has_poses
            modality.save(path, modality.turned(shape, turn) if is_turned else shape)
        yield path
    return paths[:1] if settings.has_poses else []
