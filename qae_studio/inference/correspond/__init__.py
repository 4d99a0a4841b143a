"""Which point of one upright shape is which on another, and what follows: morphs and statistics.

Points go in and come out in each shape's own coordinates. Nothing here needs torch or a model.
"""

from qae_studio.inference.correspond.carrying import (
    Matches,
    VertexMap,
    carry,
    carry_to_all,
    vertex_map,
)
from qae_studio.inference.correspond.links import Link, link
from qae_studio.inference.correspond.morphing import Morph, morph
from qae_studio.inference.correspond.spaces import (
    Placed,
    fit_pair,
    mean_reference,
    place,
    reference_for,
)
from qae_studio.inference.correspond.standing import Standing, stand
from qae_studio.inference.correspond.statistics import Statistics, statistics
from qae_studio.inference.correspond.subdividing import subdivided
from qae_studio.inference.correspond.surfaces import Surface, prepare

__all__ = [
    "Link",
    "Matches",
    "Morph",
    "Placed",
    "Standing",
    "Statistics",
    "Surface",
    "VertexMap",
    "carry",
    "carry_to_all",
    "fit_pair",
    "link",
    "mean_reference",
    "morph",
    "place",
    "prepare",
    "reference_for",
    "stand",
    "statistics",
    "subdivided",
    "vertex_map",
]
