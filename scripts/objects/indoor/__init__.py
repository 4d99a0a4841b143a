"""Boxy things and indoor furnishings: in metres, +Y up, the front to +Z."""

from scripts.objects.indoor import kitchen, storage

DESIGNS = (*storage.DESIGNS, *kitchen.DESIGNS)
FRONTLESS = frozenset(design.__name__ for design in storage.FRONTLESS)
