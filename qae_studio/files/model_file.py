"""Model files: the weights at half precision, and everything else as JSON."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

import torch

from qae_studio.files.tensor_file import reading_tensors, write_tensors
from qae_studio.geometry.edges import DIRECTIONS
from qae_studio.learning.coalign import DESCRIPTOR_SIZE
from qae_studio.learning.dataset import Category
from qae_studio.learning.domains import domain_of
from qae_studio.learning.model import HistoryRow, Lessons, Model
from qae_studio.learning.network import Architecture
from qae_studio.learning.settings import Representation, TrainSettings

FORMAT = 1
_NUMBERS = ("temperature", "least_overlap", "surface_level")
_WIDEST_LAYER = 4096


def save_model(model: Model, path: Path) -> None:
    tensors = dict(model.network.state_dict())
    if model.lessons:
        tensors["lessons"] = model.lessons.descriptors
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
        **{name: getattr(model, name) for name in _NUMBERS},
    }
    write_tensors(path, "model", FORMAT, {k: v.half() for k, v in tensors.items()}, description)


def load_model(path: Path, device: torch.device) -> Model:
    with reading_tensors(path, "model", FORMAT) as (tensors, description):
        if description["representation"] not in get_args(Representation):
            raise ValueError(f"unknown representation {description['representation']!r}")
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("some weights are not numbers")
        lessons = None
        if taught := tuple(map(str, description["lesson_categories"])):
            descriptors = tensors.pop("lessons").float().view(len(taught), DESCRIPTOR_SIZE)
            lessons = Lessons(descriptors, taught)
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
    network.to(device).requires_grad_(False)
    fields: dict[str, Any] = {"is_general": description.get("general") is True, **numbers}
    return Model(
        network, kinds, settings, history, edges=edges, terms=terms, lessons=lessons, **fields
    )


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
