"""The orienter's file: its two networks at half precision."""

from pathlib import Path

import torch
from msgspec import Struct
from torch import nn

from qae_studio.files.schema import checked
from qae_studio.files.tensor_file import reading_tensors, write_tensors
from qae_studio.learning.orienter.model import Orienter
from qae_studio.learning.orienter.network import Layout, OrbitNetwork

FORMAT = 1


class _Description(Struct):
    layouts: dict[str, Layout]
    categories: tuple[str, ...]
    terms: str


def save_orienter(orienter: Orienter, path: Path) -> None:
    networks = {"judge": orienter.judge, "scout": orienter.scout}
    tensors = {name: value.half() for name, value in nn.ModuleDict(networks).state_dict().items()}
    layouts = {name: network.layout for name, network in networks.items()}
    description = _Description(layouts, orienter.categories, orienter.terms)
    write_tensors(path, "orienter", FORMAT, tensors, description)


def load_orienter(path: Path, device: torch.device) -> Orienter:
    with reading_tensors(path, "orienter", FORMAT) as (tensors, description):
        stored = checked(description, _Description)
        networks = {name: OrbitNetwork(stored.layouts[name]) for name in ("judge", "scout")}
        both = nn.ModuleDict(networks)
        both.load_state_dict(tensors)
    both.to(device).requires_grad_(False).eval()
    return Orienter(networks["judge"], networks["scout"], stored.categories, stored.terms)
