"""The orienter's file: its two networks at half precision."""

from dataclasses import asdict
from pathlib import Path

import torch
from torch import nn

from qae_studio.files.tensor_file import reading_tensors, write_tensors
from qae_studio.learning.orienter.model import Orienter
from qae_studio.learning.orienter.network import Layout, OrbitNetwork

FORMAT = 1


def save_orienter(orienter: Orienter, path: Path) -> None:
    networks = {"judge": orienter.judge, "scout": orienter.scout}
    tensors = {name: value.half() for name, value in nn.ModuleDict(networks).state_dict().items()}
    description = {
        "layouts": {name: asdict(network.layout) for name, network in networks.items()},
        "categories": orienter.categories,
        "terms": orienter.terms,
    }
    write_tensors(path, "orienter", FORMAT, tensors, description)


def load_orienter(path: Path, device: torch.device) -> Orienter:
    with reading_tensors(path, "orienter", FORMAT) as (tensors, description):
        layouts = description["layouts"]
        networks = {name: OrbitNetwork(Layout(**layouts[name])) for name in ("judge", "scout")}
        both = nn.ModuleDict(networks)
        both.load_state_dict(tensors)
        categories, terms = tuple(description["categories"]), str(description["terms"])
    both.to(device).requires_grad_(False).eval()
    return Orienter(networks["judge"], networks["scout"], categories, terms)
