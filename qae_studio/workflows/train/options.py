"""A run's settings from its options, as the command line and Python take them. Loads no torch."""

from dataclasses import replace
from typing import Any

from qae_studio.errors import UsageError
from qae_studio.learning.settings import DOMAINS, Representation, TrainSettings
from qae_studio.transforms.splines_settings import WARPS, Solver


def settings_of(
    representation: Representation,
    warps: str | None = None,
    solver: Solver | None = None,
    **options: Any,
) -> TrainSettings:
    """An option that is None takes the value that suits the representation."""
    splines = WARPS[warps or "improved"]
    given = {name: value for name, value in options.items() if value is not None}
    settings = TrainSettings.usual(
        representation, **given, warps=replace(splines, solver=solver or splines.solver)
    )
    if representation != "mask" and (warps or solver):
        raise UsageError("--warps and --solver are for --representation mask")
    if "resolution" in given and (DOMAINS[representation].on or representation) != "voxels":
        raise UsageError("--resolution is for voxels; depth maps and masks are always 64×64")
    return replace(settings, from_scratch=settings.from_scratch and representation == "voxels")
