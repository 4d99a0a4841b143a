"""Model files: the weights at half precision, and everything else as JSON."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

import torch
from torch import Tensor
from torch.nn import functional

from qae_studio.files.tensor_file import reading_tensors, write_tensors
from qae_studio.geometry.edges import DIRECTIONS
from qae_studio.learning.coalign import DESCRIPTOR_SIZE
from qae_studio.learning.dataset import Category
from qae_studio.learning.domains import domain_of
from qae_studio.learning.lessons import PORTRAIT_SIZE, Lessons
from qae_studio.learning.model import HistoryRow, Model
from qae_studio.learning.network import Architecture
from qae_studio.learning.settings import Representation, TrainSettings

FORMAT = 2
_NUMBERS = ("temperature", "least_overlap", "surface_level")
_WIDEST_LAYER = 4096


def save_model(model: Model, path: Path) -> None:
    tensors = dict(model.network.state_dict())
    taught = {"lessons": model.lessons, "marks": model.marks}
    tensors |= {name: each.portraits for name, each in taught.items() if each}
    description = {
        "representation": model.representation,
        "architecture": asdict(model.network.architecture),
        "categories": [asdict(kind) for kind in model.kinds],
        "settings": asdict(model.settings),
        "history": model.history,
        "terms": model.terms,
        **({"general": True} if model.is_general else {}),
        **({"edges": model.edges} if model.edges else {}),
        "lesson_categories": model.lessons.categories if model.lessons else [],
        **({"mark_categories": model.marks.categories} if model.marks else {}),
        **({"frames": model.frames} if model.frames else {}),
        **({"proven": model.proven} if model.proven else {}),
        **{name: getattr(model, name) for name in _NUMBERS},
    }
    write_tensors(path, "model", FORMAT, {k: v.half() for k, v in tensors.items()}, description)


def load_model(path: Path, device: torch.device) -> Model:
    with reading_tensors(path, "model", FORMAT) as (tensors, description):
        if description["representation"] not in get_args(Representation):
            raise ValueError(f"unknown representation {description['representation']!r}")
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("some weights are not numbers")
        lessons = _lessons(tensors, "lessons", description["lesson_categories"])
        marks = _lessons(tensors, "marks", description.get("mark_categories", ()))
        kinds = tuple(Category(**kind) for kind in description["categories"])
        settings = TrainSettings.from_dict(description["settings"])
        domain = domain_of(settings)
        usual = domain.architecture(len(kinds))
        network = domain.network(_architecture(description["architecture"], usual))
        network.load_state_dict(tensors)
        numbers = {name: float(description[name]) for name in _NUMBERS}
        history = tuple(HistoryRow(*row) for row in description["history"])
        terms = str(description["terms"])
        edges = tuple(map(float, description.get("edges", ())))
        if len(edges) not in (0, DIRECTIONS) or not all(abs(value) <= 1 for value in edges):
            raise ValueError("its edge directions make no sense")
        frames = tuple(map(float, description.get("frames", ())))
        proven = float(description.get("proven", 0))
        whole = not frames or (len(frames) == 24 and abs(sum(frames) - 1) < 0.01)
        if not whole or not all(0 <= value <= 1 for value in (*frames, proven)):
            raise ValueError("the odds of its frame make no sense")
    network.to(device).requires_grad_(False)
    fields: dict[str, Any] = {"is_general": description.get("general") is True, **numbers}
    fields |= {"marks": marks, "frames": frames, "proven": proven}
    return Model(
        network, kinds, settings, history, edges=edges, terms=terms, lessons=lessons, **fields
    )


def _lessons(tensors: dict[str, Tensor], name: str, categories: list[str]) -> Lessons | None:
    """Takes them out of `tensors`. Older ones are silhouettes, with no creases."""
    if not categories:
        return None
    portraits = tensors.pop(name).float().view(len(categories), -1)
    if portraits.shape[1] not in (DESCRIPTOR_SIZE, PORTRAIT_SIZE):
        raise ValueError(f"its {name} are of the wrong size")
    portraits = functional.pad(portraits, (0, PORTRAIT_SIZE - portraits.shape[1]))
    return Lessons(portraits, tuple(map(str, categories)))


def _architecture(stored: dict, usual: Architecture) -> Architecture:
    """Checked before it is built, since building allocates what the description asks for."""
    encoder, decoder = tuple(stored["encoder_widths"]), tuple(stored["decoder_widths"])
    levels = len(usual.encoder_widths), len(usual.decoder_widths)
    widths = [*encoder, *decoder, stored["view_size"], usual.categories]
    if (len(encoder), len(decoder)) != levels or max(widths) > _WIDEST_LAYER:
        raise ValueError("its layers do not fit its resolution")
    return replace(
        usual, encoder_widths=encoder, view_size=stored["view_size"], decoder_widths=decoder
    )
