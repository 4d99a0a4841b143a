"""Boxy things and indoor furnishings: in metres, +Y up, the front to +Z."""

from scripts.objects.indoor import (
    bathroom,
    containers,
    devices,
    furnishings,
    gym,
    kitchen,
    storage,
    tableware,
)

DESIGNS = (
    *storage.DESIGNS,
    *kitchen.DESIGNS,
    *devices.DESIGNS,
    *bathroom.DESIGNS,
    *containers.DESIGNS,
    *tableware.DESIGNS,
    *furnishings.DESIGNS,
    *gym.DESIGNS,
)
FRONTLESS = frozenset(
    design.__name__
    for design in (
        *storage.FRONTLESS,
        *containers.FRONTLESS,
        *tableware.FRONTLESS,
        *furnishings.FRONTLESS,
    )
)
