"""A row's state in words and colours, the same wherever it is shown."""

from qae_studio.geometry.pose import SURE
from qae_studio.gui.marks import StateMark, export_mark, percent
from qae_studio.session.document import Row
from qae_studio.session.session import Session
from qae_studio.session.state import MISSING

_UNPOSED = "It was saved as it stands in its file. Press R to have the model pose it."


def verdict(session: Session, row: Row) -> StateMark:
    if error := session.errors.get(row.path):
        return StateMark("Missing" if error == MISSING else "Unreadable", "danger", "x-bold", error)
    if row.path not in session.shapes:
        return StateMark("Reading…", "muted")
    if note := session.export_notes.get(row.path):
        return export_mark(note)
    if row.locked:
        return StateMark("Locked", "accent", "lock-simple-fill")
    if row.review == "accepted":
        return StateMark("Accepted", "good", "check-bold")
    if row.review == "turned":
        return StateMark("Turned by hand", "good", "pencil-simple-fill")
    if row.pending and session.model_error:
        return StateMark("Not aligned", "danger", "x-bold", session.model_error)
    if row.pending:
        return StateMark("Aligning…", "muted")
    if row.sure:
        return StateMark("Aligned", "good")
    if row.rotation is None:
        return StateMark("Unsure", "warning", "eye-fill", _UNPOSED)
    word = "Unsure" if row.doubt == "pose" else f"{row.doubt.capitalize()} in doubt"
    return StateMark(word, "warning", "eye-fill", row.message)


def confidences(row: Row) -> list[tuple[str, str, str]]:
    """The model's faith in its own pose: each part's name, figure and tone."""

    def part(name: str, share: float | None, is_stated: bool = False) -> tuple[str, str, str]:
        if is_stated:
            return name, "given", "accent"
        if share is None:
            return f"No {name.lower()}", "", "muted"
        return name, percent(share) or "unlikely", "good" if share >= SURE else "warning"

    if row.pending or row.review not in ("open", "accepted"):
        return []
    if row.up_confidence is None:
        return [part("Pose", row.confidence)] if row.confidence else []
    return [
        part("Up", row.up_confidence, bool(row.stated.up)),
        part("Front", row.front_confidence, bool(row.stated.front)),
    ]
