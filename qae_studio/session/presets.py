"""The frame of a row's copy under the export choices."""

from functools import cache

from qae_studio.files.conventions import PRESETS, copy_frame
from qae_studio.files.project import ExportChoices, SavedRow
from qae_studio.geometry.frames import Frame

_copy_frame = cache(copy_frame)  # it is asked for every row, and has few answers


def chosen_frame(row: SavedRow, choices: ExportChoices, declared: Frame) -> Frame:
    if choices.preset == "manifest":
        return row.frame or declared
    asked = PRESETS.get(choices.preset, choices.frame) or declared
    return _copy_frame(row.path.suffix, declared, asked.up, asked.front)
