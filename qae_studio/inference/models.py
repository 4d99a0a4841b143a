"""Opening the shipped models, or a user's own."""

from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import torch

from qae_studio import bundled
from qae_studio.errors import UsageError
from qae_studio.files.fine_decoder_file import load_fine_decoder
from qae_studio.files.model_file import load_model
from qae_studio.files.orienter_file import load_orienter
from qae_studio.learning.fine.network import FineDecoder
from qae_studio.learning.model import Model
from qae_studio.learning.orienter.model import Orienter
from qae_studio.learning.settings import DOMAINS, NOUNS, Representation
from qae_studio.runtime.device import choose_device

_SHIPPED = {
    "voxels": bundled.DEFAULT_MODEL,
    "depth": bundled.DEPTH_MODEL,
    "mask": bundled.MATCH_MODEL,
}
_BASELINES = {"voxels": bundled.BASELINE_MODEL, "depth": bundled.DEPTH_BASELINE_MODEL}
_USES: dict[Representation, str] = {
    "voxels": "aligns meshes",
    "depth": "aligns PNG images, such as those of `qae-studio render`",
    "mask": "is for matching points, in the Match workspace or with `qae-studio match`",
}


def open_model(path: Path | None = None, device: str = "auto", *wanted: Representation) -> Model:
    """It must be of a `wanted` representation, by default voxels. With no path, the first's own."""
    wanted = wanted or ("voxels",)
    is_open = path is not None and _names_open_orienter(path)
    is_shipped = path is None or is_open
    path = bundled.DEFAULT_MODEL if is_open else path or _SHIPPED[wanted[0]]
    model = load_model(path, choose_device(device))
    if model.representation not in wanted:
        needed = " or ".join(NOUNS[each] for each in wanted)
        use = _USES.get(model.representation, "is for use from Python")
        raise UsageError(
            f"{path} is a model of {DOMAINS[model.representation].noun}, which {use}; "
            f"this needs one of {needed}"
        )
    if model.representation != "voxels":
        return model
    is_general = is_shipped or model.is_general or _is_shipped_with_lessons(model)
    is_open = is_open or model.avoids_modelnet
    orienter = shipped_orienter(model.device, is_open)
    return replace(model, is_general=is_general, avoids_modelnet=is_open, orienter=orienter)


@cache
def shipped_orienter(device: torch.device, avoids_modelnet: bool = False) -> Orienter:
    return load_orienter(bundled.OPEN_ORIENTER if avoids_modelnet else bundled.ORIENTER, device)


@lru_cache(maxsize=4)
def fine_decoder(model: Model) -> FineDecoder | None:
    """The shipped one that reads this model's codes, if there is one. Lessons do not lose it."""
    found = (load_fine_decoder(path, model) for path in bundled.FINE_DECODERS)
    return next(filter(None, found), None)


def _names_open_orienter(path: Path) -> bool:
    """As a user types it, or as a project stored it where the studio was installed then."""
    shipped = bundled.OPEN_ORIENTER
    return path.samefile(shipped) if path.is_file() else path.stem.lower() == shipped.stem


def _is_shipped_with_lessons(model: Model) -> bool:
    """Corrections that were saved before there was an orienter do not say so."""
    if not model.lessons:
        return False
    shipped = load_model(bundled.DEFAULT_MODEL, model.device)
    return (
        replace(model, lessons=None).fingerprint == replace(shipped, is_general=False).fingerprint
    )


def open_baseline(device: str = "auto", representation: Representation = "voxels") -> Model:
    """The paper's plain autoencoder with augmentation, for chairs. It takes them in any pose."""
    return open_model(_BASELINES[representation], device, representation)
