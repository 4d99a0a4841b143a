"""Models: the shipped ones, and a user's own as an object or a file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import TypeAlias

import torch

from qae_studio.api.calling import (
    PathLike,
    as_path,
    described,
    flags,
    one_of,
    own_torch_state,
    public,
)
from qae_studio.errors import ArgumentError
from qae_studio.files.atomic import refuse_existing
from qae_studio.files.model_file import save_model
from qae_studio.inference.models import open_model, shipped_orienter
from qae_studio.learning import model as learnt
from qae_studio.learning.settings import DOMAINS
from qae_studio.modalities import modality_of
from qae_studio.runtime.device import choose_device
from qae_studio.workflows.inputs import Input, files_of

Device: TypeAlias = str | torch.device
ModelLike: TypeAlias = learnt.Model | PathLike | None


@dataclass(frozen=True, eq=False, repr=False)
class Model(learnt.Model):
    """For `model=`. Its `network` is a torch module, and its own methods work on grids."""

    @property
    def code_size(self) -> int:
        return self.network.architecture.latent_size

    @public
    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """As a safetensors file, which the command line and the window open too."""
        flags(overwrite=overwrite)
        refuse_existing(target := as_path("path", path), overwrite)
        save_model(self, target)

    def __repr__(self) -> str:
        return (
            f"<Model {self.representation!r} of {', '.join(self.categories)}: "
            f"codes of {self.code_size}, on {self.device}>"
        )


@public
@own_torch_state()
def load_model(path: PathLike | None = None, *, device: Device = "auto") -> Model:
    """A model file or, with no path, the shipped model for meshes."""
    file = None if path is None else as_path("path", path)
    opened = open_model(file, device_name(device), *DOMAINS)
    return Model(**{field.name: getattr(opened, field.name) for field in fields(opened)})


def device_name(device: Device) -> str:
    name = str(device) if isinstance(device, torch.device) else device
    if isinstance(name, str) and name.startswith("cuda:") and torch.cuda.is_available():
        if name != f"cuda:{torch.cuda.current_device()}":
            raise ArgumentError(
                f'device: choose {name} with torch.cuda.set_device, and give "cuda"'
            )
        return "cuda"
    return one_of("device", name, ("auto", "cpu", "cuda", "mps"))


def model_for(
    model: ModelLike, device: Device, inputs: Sequence[Input] = (), *, to_pose: bool = True
) -> learnt.Model:
    """One that takes these inputs. Under "auto", a model object stays on its device."""
    name, kind = device_name(device), modality_of(files_of(inputs))
    if model is None:
        return _shipped(choose_device(name).type, kind.representation)
    if isinstance(model, str | os.PathLike):
        model = load_model(as_path("model", model), device=name)
    if not isinstance(model, learnt.Model):
        raise ArgumentError(f"model must be a Model or the path of one, not {described(model)}")
    takes = DOMAINS[model.representation].on or model.representation
    if takes not in (kind.representation, *kind.also_read_as):
        raise ArgumentError(
            f"model is one of {DOMAINS[takes].noun}, which this cannot use on {kind.noun}s"
        )
    if to_pose and not model.settings.has_poses:
        raise ArgumentError(
            f"model is one of the group {model.representation!r}, and finds no poses; it can "
            "encode, decode, interpolate and tabulate"
        )
    if name in ("auto", model.device.type):
        return model
    where = choose_device(name)
    orienter = model.orienter and shipped_orienter(where, model.avoids_modelnet)
    return replace(model, network=deepcopy(model.network).to(where), orienter=orienter)


@cache
def _shipped(device: str, representation: str) -> learnt.Model:
    return open_model(None, device, representation)
