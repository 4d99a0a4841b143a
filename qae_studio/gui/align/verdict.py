"""A row's state in words and colours, the same wherever it is shown."""

from dataclasses import dataclass

from qae_studio.geometry.pose import SURE
from qae_studio.session.document import Row
from qae_studio.session.exporting import NOT_EXPORTED
from qae_studio.session.session import MISSING, Session

_UNPOSED = "It was saved as it stands in its file. Press R to have the model pose it."


@dataclass(frozen=True)
class Verdict:
    word: str
    tone: str  # a field of Colours, and a role of a label
    glyph: str = ""  # for a badge; a shape that is simply aligned has none
    detail: str = ""


def verdict(session: Session, row: Row) -> Verdict:
    if error := session.errors.get(row.path):
        return Verdict("Missing" if error == MISSING else "Unreadable", "danger", "x-bold", error)
    if row.path not in session.shapes:
        return Verdict("Reading…", "muted")
    if note := session.export_notes.get(row.path):
        if note.startswith(NOT_EXPORTED):
            return Verdict(NOT_EXPORTED, "danger", "export-bold", note)
        return Verdict("Exported, with a note", "warning", "export-bold", note)
    if row.locked:
        return Verdict("Locked", "accent", "lock-simple-fill")
    if row.review == "accepted":
        return Verdict("Accepted", "good", "check-bold")
    if row.review == "turned":
        return Verdict("Turned by hand", "good", "pencil-simple-fill")
    if row.pending and session.model_error:
        return Verdict("Not aligned", "danger", "x-bold", session.model_error)
    if row.pending:
        return Verdict("Aligning…", "muted")
    if row.sure:
        return Verdict("Aligned", "good")
    if row.rotation is None:
        return Verdict("Unsure", "warning", "eye-fill", _UNPOSED)
    word = "Unsure" if row.doubt == "pose" else f"{row.doubt.capitalize()} in doubt"
    return Verdict(word, "warning", "eye-fill", row.message)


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


def percent(share: float) -> str:
    """Never rounded up to a certainty, and nothing for a chance that is not worth a figure."""
    return "" if share < 0.025 else ">99%" if share >= 0.995 else f"{min(share, 0.99):.0%}"
