"""A depth map's state in words."""

from pathlib import Path

from qae_studio.geometry.planar import signed
from qae_studio.gui.marks import StateMark, export_mark
from qae_studio.session.depth_maps import DepthShelf
from qae_studio.session.state import sentence


def angle(degrees: float) -> str:
    return f"{round(degrees):+}°".replace("-", "−") if round(degrees) else "0°"


def turn_words(depth: DepthShelf, path: Path) -> tuple[str, str]:
    """For under its picture, with a tone."""
    if path not in depth.results:
        state = verdict(depth, path)
        return state.word, state.tone
    if not depth.is_doubtful(path):
        return angle(depth.degrees(path)), "muted"
    known = depth.results[path].pose.category is not None
    return f"{angle(depth.degrees(path))}, unsure" if known else "unknown", "warning"


def verdict(depth: DepthShelf, path: Path) -> StateMark:
    if error := depth.errors.get(path):
        return StateMark("Unreadable", "danger", "x-bold", sentence(error))
    if not (result := depth.results.get(path)):
        return StateMark("Aligning…", "muted")
    if note := depth.export_notes.get(path):
        return export_mark(note)
    if depth.chosen_turn(path) is not None:
        return StateMark("Settled", "good", "pencil-simple-fill")
    pose = result.pose
    check = "" if pose.category else "To align such pictures, train a model on them in Train."
    if result.given is not None and pose.category:
        miss = abs(signed(result.given + depth.degrees(path)))
        back = "to within 1°" if miss < 1 else f"{miss:.0f}° off"
        check = f"Drawn upright and turned by {angle(result.given)}, it came back {back}."
    if pose.status == "aligned":
        return StateMark("Aligned", "good", detail=check)
    word = "Unsure" if pose.category else "Left as it was"
    return StateMark(word, "warning", "eye-fill", f"{pose.message} {check}".strip())
