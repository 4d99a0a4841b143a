"""What the pose head minimises. The paper has no such head; its own losses are in `nn`."""

from torch import Tensor
from torch.nn import functional

from qae_studio.learning.network import Scores

SQUARE_DEGREES = 4.0  # a shape tilted by less counts as square to the axes
_POSED_DEGREES = 15.0  # past this, no cube rotation is the right answer


def class_losses(scores: Scores, right: Tensor, negatives: Tensor) -> Tensor:
    """(B,). `right` (B, categories, order) weighs each shape's right answers, if any is known."""
    poses, unknown = scores.log_probabilities()
    targets = right.flatten(1) / right.flatten(1).sum(dim=1, keepdim=True).clamp(min=1)
    return -(targets * poses.flatten(1)).sum(dim=1).where(~negatives, unknown)


def pose_losses(scores: Scores, right: Tensor, negatives: Tensor, tilts: Tensor) -> Tensor:
    """For grids: which cube rotation is right, whether any is, and how far off square it lies."""
    degrees = tilts.norm(dim=1).rad2deg()
    classes = class_losses(scores, right * (degrees < _POSED_DEGREES)[:, None, None], negatives)

    # The soft edge ranks frames that are a few degrees apart.
    squareness = 1 / (1 + (degrees / SQUARE_DEGREES) ** 3)
    square = functional.binary_cross_entropy_with_logits(
        scores.square, squareness, reduction="none"
    )
    tilt = functional.smooth_l1_loss(scores.tilt, tilts, reduction="none", beta=0.03).sum(dim=1)
    return classes + (square + 4 * tilt) * ~negatives
