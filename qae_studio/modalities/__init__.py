"""One module for each kind of input, and the table that finds it for a file or a model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qae_studio.files.discover import Source, find_sources, require_sources
from qae_studio.learning.settings import DOMAINS
from qae_studio.modalities.depth_map import DepthModality
from qae_studio.modalities.mask import MaskModality
from qae_studio.modalities.mesh import MeshModality
from qae_studio.modalities.modality import Modality

if TYPE_CHECKING:
    from qae_studio.learning.model import Model
    from qae_studio.learning.settings import Representation, TrainSettings

MESH, DEPTH, MASK = MeshModality(), DepthModality(), MaskModality()

# Of several that fit, the first is taken: an image among meshes is a texture.
MODALITIES: list[Modality] = [MESH, DEPTH, MASK]


def modality_of(files: Iterable[Path]) -> Modality:
    """What these files are. Those that nobody knows are tried as meshes, which names the cause."""
    suffixes = {file.suffix.lower() for file in files}
    return next((each for each in MODALITIES if each.suffixes & suffixes), MESH)


def modality_for(representation: Representation, files: Iterable[Path] = ()) -> Modality:
    """What reads these files for a model of that representation."""
    representation = DOMAINS[representation].on or representation
    choices = modality_of(files), *MODALITIES
    return next(each for each in choices if each.representation == representation)


def training_modality(
    settings: TrainSettings, files: Iterable[Path] = (), old_axes: bool = False
) -> Modality:
    modality: Any = modality_for(settings.representation, files).at_resolution(settings.resolution)
    return replace(modality, old_axes=True) if old_axes else modality


def find_inputs(paths: Iterable[Path]) -> list[Source]:
    """The files of the first modality that has any under `paths`. To find none is an error."""
    paths = list(paths)
    for suffixes in dict.fromkeys(each.suffixes for each in MODALITIES):
        sources = find_sources(paths, suffixes=suffixes)
        if any(source.path.suffix.lower() in suffixes for source in sources):
            return sources
    return require_sources(paths)


def open_model_for(
    files: Iterable[Path], path: Path | None, device: str = "auto"
) -> tuple[Modality, Model]:
    """A model that can pose these files: by default the shipped one for their kind."""
    from qae_studio.inference.models import open_model

    files = list(files)
    own = modality_of(files)
    model = open_model(path, device, own.representation, *own.also_read_as)
    return modality_for(model.representation, files), model
