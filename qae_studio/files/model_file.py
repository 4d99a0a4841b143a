"""Model files: the weights at half precision, and everything else as JSON."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import torch
from msgspec import Meta, Struct
from torch import Tensor
from torch.nn import functional

from qae_studio.errors import FileError
from qae_studio.files.schema import Share, checked
from qae_studio.files.tensor_file import reading_tensors, write_tensors
from qae_studio.geometry.edges import DIRECTIONS
from qae_studio.learning.coalign import DESCRIPTOR_SIZE
from qae_studio.learning.dataset import Category
from qae_studio.learning.domains import domain_of
from qae_studio.learning.lessons import PORTRAIT_SIZE, Lessons
from qae_studio.learning.model import HistoryRow, Model
from qae_studio.learning.network import Architecture
from qae_studio.learning.settings import DOMAINS, TrainSettings

FORMAT = 2
_WIDEST_LAYER = 4096
_AS_THEY_ARE = (
    *("history", "terms", "edges", "frames"),
    *("temperature", "least_overlap", "surface_level"),
)


class _Description(Struct, kw_only=True, omit_defaults=True):
    representation: str  # a user's own group is stored by its name
    architecture: Architecture
    categories: tuple[Category, ...]
    settings: dict[str, Any]
    history: tuple[HistoryRow, ...]
    terms: str
    general: bool = False
    avoids_modelnet: bool = False
    edges: tuple[Annotated[float, Meta(ge=-1, le=1)], ...] = ()
    lesson_categories: tuple[str, ...]
    mark_categories: tuple[str, ...] = ()
    frames: tuple[Share, ...] = ()
    proven: Share | None = None
    temperature: float
    least_overlap: float
    surface_level: float


def save_model(model: Model, path: Path) -> None:
    tensors = dict(model.network.state_dict())
    taught = {"lessons": model.lessons, "marks": model.marks}
    tensors |= {name: each.portraits for name, each in taught.items() if each}
    description = _Description(
        representation=model.representation,
        architecture=model.network.architecture,
        categories=model.kinds,
        settings=asdict(model.settings),
        general=model.is_general,
        avoids_modelnet=model.avoids_modelnet,
        lesson_categories=model.lessons.categories if model.lessons else (),
        mark_categories=model.marks.categories if model.marks else (),
        proven=model.proven or None,
        **{name: getattr(model, name) for name in _AS_THEY_ARE},
    )
    write_tensors(path, "model", FORMAT, {k: v.half() for k, v in tensors.items()}, description)


def load_model(path: Path, device: torch.device) -> Model:
    with reading_tensors(path, "model", FORMAT) as (tensors, description):
        stored = checked(description, _Description)
        if (name := stored.representation) not in DOMAINS:
            raise FileError(
                path,
                f"is a model of the group {name[:60]!r}, which is not registered; it opens in "
                f"Python, after qae_studio.register_group({name[:60]!r}, group)",
            )
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("some weights are not numbers")
        if len(stored.edges) not in (0, DIRECTIONS):
            raise ValueError("its edge directions make no sense")
        if stored.frames and (len(stored.frames) != 24 or abs(sum(stored.frames) - 1) >= 0.01):
            raise ValueError("the odds of its frame make no sense")
        lessons = _lessons(tensors, "lessons", stored.lesson_categories)
        marks = _lessons(tensors, "marks", stored.mark_categories)
        settings = TrainSettings.from_dict(stored.settings)
        domain = domain_of(settings)
        usual = domain.architecture(len(stored.categories))
        network = domain.network(_architecture(stored.architecture, usual))
        network.load_state_dict(tensors)
    return Model(
        network.to(device).requires_grad_(False),
        stored.categories,
        settings,
        lessons=lessons,
        marks=marks,
        proven=stored.proven or 0.0,
        is_general=stored.general,
        avoids_modelnet=stored.avoids_modelnet,
        **{name: getattr(stored, name) for name in _AS_THEY_ARE},
    )


def _lessons(tensors: dict[str, Tensor], name: str, categories: tuple[str, ...]) -> Lessons | None:
    """Takes them out of `tensors`. Older ones are silhouettes, with no creases."""
    if not categories:
        return None
    portraits = tensors.pop(name).float().view(len(categories), -1)
    if portraits.shape[1] not in (DESCRIPTOR_SIZE, PORTRAIT_SIZE):
        raise ValueError(f"its {name} are of the wrong size")
    portraits = functional.pad(portraits, (0, PORTRAIT_SIZE - portraits.shape[1]))
    return Lessons(portraits, categories)


def _architecture(stored: Architecture, usual: Architecture) -> Architecture:
    """Checked before it is built, since building allocates what the description asks for."""
    encoder, decoder = stored.encoder_widths, stored.decoder_widths
    levels = len(usual.encoder_widths), len(usual.decoder_widths)
    widths = [*encoder, *decoder, stored.view_size, usual.categories]
    if (len(encoder), len(decoder)) != levels or max(widths) > _WIDEST_LAYER:
        raise ValueError("its layers do not fit its resolution")
    return replace(
        usual, encoder_widths=encoder, view_size=stored.view_size, decoder_widths=decoder
    )
