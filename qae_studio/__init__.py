"""QAE Studio: align, explore and train on shapes with a quotient autoencoder.

    import qae_studio as qae

    rows = qae.align("library", out="upright")
    codes = qae.encode("library")

Each name is imported when it is first used, so that this loads no torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from qae_studio.api.codes import decode, encode, interpolate
    from qae_studio.api.matching import Found, Statistics, match, statistics
    from qae_studio.api.meshes import Mesh
    from qae_studio.api.models import Model, load_model
    from qae_studio.api.posing import Orientation, align, orient
    from qae_studio.api.shapes import find, load
    from qae_studio.api.tables import Table, evaluate, tabulate
    from qae_studio.api.training import train
    from qae_studio.errors import ArgumentError, FileError, StudioError, StudioWarning
    from qae_studio.learning.domains.own_group import register_group

__all__ = [
    "ArgumentError",
    "FileError",
    "Found",
    "Mesh",
    "Model",
    "Orientation",
    "Statistics",
    "StudioError",
    "StudioWarning",
    "Table",
    "align",
    "decode",
    "encode",
    "evaluate",
    "find",
    "interpolate",
    "load",
    "load_model",
    "match",
    "orient",
    "register_group",
    "statistics",
    "tabulate",
    "train",
]

_HOMES = {
    "api.codes": ("decode", "encode", "interpolate"),
    "api.matching": ("Found", "Statistics", "match", "statistics"),
    "api.meshes": ("Mesh",),
    "api.models": ("Model", "load_model"),
    "api.posing": ("Orientation", "align", "orient"),
    "api.shapes": ("find", "load"),
    "api.tables": ("Table", "evaluate", "tabulate"),
    "api.training": ("train",),
    "errors": ("ArgumentError", "FileError", "StudioError", "StudioWarning"),
    "learning.domains.own_group": ("register_group",),
}

if not TYPE_CHECKING:  # else an editor would take any misspelt name for one of ours

    def __getattr__(name: str) -> object:
        if name == "nn":
            return import_module(f"{__name__}.nn")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "nn", "__version__"]
