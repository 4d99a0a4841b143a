"""Which thin-plate warps a mask model is blind to, and how the best one is found."""

from dataclasses import dataclass
from typing import Literal, get_args

from qae_studio.transforms.checks import check_types, require

Solver = Literal["gauss-newton", "gradient-descent", "fixed-descent"]


@dataclass(frozen=True)
class WarpSettings:
    lattice: int = 4  # control points a side, with an affine part; 0 is the paper's five without
    boxed: bool = True  # stretch each mask's bounding box onto one common box first
    halo: float = 3.0  # pixels over which the distance map fades; 0 is the blurred mask
    bending: float = 5e-3  # the price of a curved warp, in mean squared error
    anchoring: float = 1e-2  # the price of moving at all
    pinning: float = 0.03  # the price of moving the common box's edges in or out
    spread: float = 3.0  # typical displacement of a random warp, in pixels of 64
    solver: Solver = "gauss-newton"
    iterations: int = 12
    conjugate_steps: int = 10  # for each Gauss-Newton iteration

    def __post_init__(self) -> None:
        check_types(self)
        rules = {
            "the lattice must be 0, or from 2 to 8": self.lattice in (0, *range(2, 9)),
            "the halo must be from 0 to 32 pixels": 0 <= self.halo <= 32,
            "bending must be from 0 to 1": 0 <= self.bending <= 1,
            "anchoring must be from 0 to 100": 0 <= self.anchoring <= 100,
            "pinning must be from 0 to 100": 0 <= self.pinning <= 100,
            "the spread must be from 0 to 8 pixels": 0 <= self.spread <= 8,
            f"the solver must be one of {', '.join(get_args(Solver))}": (
                self.solver in get_args(Solver)
            ),
            "iterations must be from 1 to 200": self.iterations in range(1, 201),
            "conjugate steps must be from 1 to 200": self.conjugate_steps in range(1, 201),
        }
        require(rules)


PAPER_WARPS = WarpSettings(
    lattice=0,
    boxed=False,
    halo=0.0,
    bending=0.0,
    anchoring=0.0,
    pinning=0.0,
    spread=1.5,
    iterations=15,
)
WARPS = {"improved": WarpSettings(), "paper": PAPER_WARPS}
