"""Poses that are square to a shape's own axes, from its geometry alone."""

import numpy as np
from scipy.spatial.transform import Rotation

from qae_studio.geometry.axes import Axes, AxisFinder, degrees_off, footing
from qae_studio.geometry.cube import POSES_OF_UP, ROTATIONS, nearest_rotation
from qae_studio.geometry.survey import Survey

# Logits that a set of axes is the shape's own, fitted on validation shapes in known poses.
_FLATNESS, _FOOTING, _FILE, _FILE_FLATNESS, _A_DEGREE = 16.0, 4.0, 2.0, 5.0, -0.045
_SAME_DEGREES = 0.5
_ROUGH_DEGREES = 1.0  # a face this near to an axis of the file or the shape is taken to lie on it
_BOXY = 0.02  # the flatness of axes that are plainly the shape's own
_CURVED_DEGREES, _TAPERED_DEGREES = 5.0, 20.0
_STEEP = np.sin(np.radians(30))  # a face that is steeper than this can be the front as it leans
_UP = np.array([0.0, 1.0, 0.0])


def ranked_axes(survey: Survey) -> list[tuple[float, Axes]]:
    """Each guess at the shape's own axes with its merit, the best first."""
    points = np.ascontiguousarray(survey.finder.points.T)

    def merit(axes: Axes) -> float:
        sides = ROTATIONS[POSES_OF_UP[:, 0]] @ axes.rotation
        flatness = axes.flatness**0.5
        as_drawn = _FILE + _FILE_FLATNESS * flatness if axes.cue == "file" else 0
        return _FLATNESS * flatness + _FOOTING * max(footing(points, s) for s in sides) + as_drawn

    guesses = [survey.own_axes, *survey.other_guesses]
    return sorted(((merit(axes), axes) for axes in guesses), key=lambda pair: -pair[0])


def squared(survey: Survey, pose: np.ndarray, inertia: float = 0.0) -> np.ndarray:
    """The nearest pose on the shape's own axes. `inertia`, in logits, favours staying put."""
    if survey.is_voxels or not survey.has_form:
        return on_axes(pose, np.eye(3))

    def merit_from_here(pair: tuple[float, Axes]) -> float:
        degrees = degrees_off(pose @ pair[1].rotation.T)
        return pair[0] + (inertia if degrees < _SAME_DEGREES else _A_DEGREE * degrees)

    best = max(ranked_axes(survey), key=merit_from_here)[1]
    stays = best.cue != "file" and degrees_off(pose @ best.rotation.T) < _SAME_DEGREES
    return pose if stays else on_axes(pose, best.rotation)


def on_axes(pose: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Of the 24 poses that are square to these axes, the nearest."""
    return ROTATIONS[nearest_rotation(pose @ axes.T)] @ axes


def stood_on(finder: AxisFinder, pose: np.ndarray, outward: np.ndarray) -> np.ndarray:
    """With the face of this normal on the floor, by the least turn that leaves the sides square."""
    tipped = Rotation.align_vectors(-_UP, pose @ outward)[0].as_matrix() @ pose
    faced = sorted(finder.faced, key=lambda axes: -axes.flatness)
    for axes in (np.eye(3), *(each.rotation for each in faced if each.flatness > _BOXY)):
        if np.abs(axes @ outward).max() > np.cos(np.radians(_ROUGH_DEGREES)):
            return on_axes(tipped, axes)
    return on_axes(tipped, finder.about(-outward, "hand").rotation)


def faced_front(finder: AxisFinder, pose: np.ndarray, outward: np.ndarray) -> np.ndarray:
    """With the face of this normal to the front. The up stays, unless it is a top or a bottom."""
    x, y, z = pose @ outward
    if np.hypot(x, z) < _STEEP:
        turn = Rotation.align_vectors([0, 0, 1], [x, y, z])[0].as_matrix()
    else:
        turn = Rotation.from_rotvec(-np.arctan2(x, z) * _UP).as_matrix()
    # A click on a curved or tapered front must not cost a square shape its squareness.
    leeway = _TAPERED_DEGREES if finder.axes(pose, "hand").flatness > _BOXY else _CURVED_DEGREES
    return (on_axes(turn, np.eye(3)) if degrees_off(turn) < leeway else turn) @ pose
