"""The switches of the training loop. The paper's variants are all here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

from qae_studio.transforms.checks import ArgumentError, check_types, require
from qae_studio.transforms.splines_settings import WarpSettings

Pooling = Literal["full", "partial", "none"]
Loss = Literal["quotient", "plain"]
Descent = Literal["muon", "adam"]

RESOLUTIONS = (16, 32, 64)


@dataclass(frozen=True)
class DomainRow:
    """What is known of a representation and its family without loading torch."""

    domain: str | Callable[["TrainSettings"], Any]  # its Domain, or "module:class" to import
    noun: str
    usual: Mapping[str, Any] = field(default_factory=dict)  # what suits it, if not the default
    has_poses: bool = False  # its Domain is a PosedDomain
    on: str | None = None  # for a user's own group: the representation whose inputs it takes


DOMAINS = {
    "voxels": DomainRow("qae_studio.learning.domains.voxels:Voxels", "voxels", has_poses=True),
    "depth": DomainRow(
        "qae_studio.learning.domains.depth:DepthMaps",
        "depth maps",
        {"latent_size": 64, "steps": 1200, "optimiser": "adam"},
        has_poses=True,
    ),
    "mask": DomainRow(
        "qae_studio.learning.domains.masks:Masks",
        "masks",
        {"latent_size": 8, "steps": 800, "noise": 0.0, "optimiser": "adam"},
    ),
    "volume": DomainRow(
        "qae_studio.learning.domains.volumes:Volumes", "volumes", {"latent_size": 8, "noise": 0.0}
    ),
}
# Those that the window and the commands train. Volumes must first be stood upright and stretched.
NOUNS = {name: row.noun for name, row in DOMAINS.items() if name != "volume"}
if TYPE_CHECKING:
    Representation = str
else:
    Representation = Literal[tuple(NOUNS)]  # the command line's choices


@dataclass(frozen=True)
class TrainSettings:
    steps: int = 500
    batch_size: int = 16
    seed: int = 0
    resolution: int = 32  # of voxels; pictures have one size
    latent_size: int = 128
    learning_rate: float = 2e-3
    optimiser: Descent = "muon"
    noise: float = 0.05  # mean share of the filled cells that denoising removes
    pooling: Pooling = "full"
    loss: Loss = "quotient"
    rotate: bool = False  # a new rotation at every step; full pooling cannot see it
    distort: bool = True  # stretch, bend and tilt the shapes, and add negatives to reject
    warm_start: bool = True  # find a first common frame for the shapes that are not aligned
    from_scratch: bool = False  # on voxels, that frame owes nothing to the shipped orienter
    pretrain: float = 0.3  # share of the steps on aligned shapes alone, under the plain loss
    representation: str = "voxels"  # a key of DOMAINS
    warps: WarpSettings = field(default_factory=WarpSettings)  # of masks

    @classmethod
    def usual(cls, representation: Representation, **changes: Any) -> "TrainSettings":
        return cls(representation=representation, **{**_row(representation).usual, **changes})

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "TrainSettings":
        """The reverse of `asdict`. What older files do not name, they were trained without."""
        on_voxels = stored.get("representation", "voxels") == "voxels"
        fields: dict[str, Any] = {"optimiser": "adam", "from_scratch": on_voxels} | stored
        return cls(warps=WarpSettings(**fields.pop("warps", {})), **fields)

    def __post_init__(self) -> None:
        check_types(self)
        _row(self.representation)
        rules = {
            "steps must be at least 1": self.steps >= 1,
            "the batch size must be from 1 to 4096": 1 <= self.batch_size <= 4096,
            "the seed must be from 0 to 2³² - 1": 0 <= self.seed < 2**32,
            f"the resolution must be one of {RESOLUTIONS}": self.resolution in RESOLUTIONS,
            "the latent size must be from 2 to 4096": 2 <= self.latent_size <= 4096,
            "the learning rate must be above 0 and below 1": 0 < self.learning_rate < 1,
            "the optimiser must be muon or adam": self.optimiser in get_args(Descent),
            "noise must be from 0 to below 0.5": 0 <= self.noise < 0.5,
            "pretrain must be from 0 to 1": 0 <= self.pretrain <= 1,
            "pooling must be full, partial or none": self.pooling in get_args(Pooling),
            "the loss must be quotient or plain": self.loss in get_args(Loss),
            "warps must be a WarpSettings": isinstance(self.warps, WarpSettings),
            f"{self.representation} models have no poses, and cannot be augmented with rotations": (
                self.has_poses or not self.rotate
            ),
        }
        require(rules)

    @property
    def has_poses(self) -> bool:
        return DOMAINS[self.representation].has_poses

    @property
    def scores_poses(self) -> bool:
        """A plain autoencoder has no common frame for a pose head to learn."""
        return self.has_poses and self.loss == "quotient"

    @property
    def is_guided(self) -> bool:
        """Whether the warm start hears the orienter."""
        can_be = self.representation == "voxels" and self.scores_poses and self.warm_start
        return can_be and not self.from_scratch


def _row(representation: str) -> DomainRow:
    if representation not in list(DOMAINS):
        names = ", ".join(DOMAINS)
        raise ArgumentError(f"the representation must be one of {names}, not {representation!r}")
    return DOMAINS[representation]
