"""How many actions it takes to get a mixed library upright in the real window.

`data` holds objects/test/<maker>/, upright. An action is a drop, a key, a click, a drag or a
scroll by a screenful. The whole gallery is scrolled through, as a person must see every shape.
"""

from __future__ import annotations

import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from benchmarks import cases
from benchmarks.cases import Case
from qae_studio.errors import StudioError, UsageError
from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.frames import Frame
from qae_studio.gui.app import start_application
from qae_studio.modalities import MESH
from qae_studio.session.document import Document
from qae_studio.workflows.paper.report import table

if TYPE_CHECKING:
    from qae_studio.gui.main_window import MainWindow

_MAKERS, _EACH, _ASKEW_SHARE, _LIBRARIES = 3, 20, 0.1, 3
_FIGURES = "shapes", "not upright as the model left them", "not upright at the end", "**actions**"
_Y_UP_FORMATS, _Z_UP_FORMATS = (".glb", ".obj", ".ply"), (".stl", ".obj", ".ply")


@dataclass(frozen=True, eq=False)
class Member:
    case: Case
    turn: np.ndarray  # from upright to its file


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    if data is None:
        raise UsageError("this benchmark needs --data, a folder with objects/test")
    shapes = cases.objects(data, "test", None)
    start_application()

    from PySide6.QtCore import QSettings

    from qae_studio.gui.main_window import MainWindow

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["QAE_STUDIO_RUNS"] = str(folder / "runs")
        window = MainWindow(QSettings(f"{name}/settings.ini", QSettings.Format.IniFormat), device)
        try:
            window.resize(1366, 768)
            window.show()
            window.activateWindow()
            yield "## A mixed library, upright in the window\n"
            yield report(window, shapes, folder, range(1 if quick else _LIBRARIES), _EACH)
        finally:
            window.shut_down()


def write_library(shapes: Sequence[Case], folder: Path, seed: int, each: int) -> dict[Path, Member]:
    """Three makers' folders, one of them Z-up, with a tenth of all the shapes askew."""
    random, makers = np.random.default_rng(seed), sorted({case.category for case in shapes})
    if len(makers) < _MAKERS:
        raise UsageError(f"the library needs shapes by {_MAKERS} makers, each in a folder")
    count = _MAKERS * each
    askew = random.permutation(count)[: round(_ASKEW_SHARE * count)]
    members: dict[Path, Member] = {}
    for number, maker in enumerate(makers[:_MAKERS]):
        own, is_z_up = [case for case in shapes if case.category == maker], number == seed % _MAKERS
        (folder / maker).mkdir(parents=True)
        for index in random.permutation(len(own))[:each]:
            suffix = random.choice(_Z_UP_FORMATS if is_z_up else _Y_UP_FORMATS)
            turn = Frame.with_up("+Z").matrix if is_z_up else np.eye(3)
            turn = MESH.random_turn(random, True) if len(members) in askew else turn
            path = folder / maker / f"{len(members):02}{suffix}"
            path.write_bytes(encode_mesh(own[index].upright.moved(turn), path.suffix))
            members[path] = Member(own[index], turn)
    return members


def report(
    window: MainWindow, shapes: Sequence[Case], folder: Path, seeds: Sequence[int], each: int
) -> str:
    from benchmarks.library_user import LEVEL_DEGREES, User
    from qae_studio.gui.waiting import settle

    columns: list[Counter[str]] = []
    kinds: dict[str, None] = {}
    for seed in seeds:
        members = write_library(shapes, folder / f"library {seed}", seed, each)

        def stands(path: Path, pose: np.ndarray, members: dict[Path, Member] = members) -> bool:
            landing = pose @ members[path].turn
            is_level = np.abs(landing[1]).max() > np.cos(np.radians(LEVEL_DEGREES))
            return bool(is_level and members[path].case.stands(landing))

        window.align.commands.hand.handling.take(None)
        window.session.start_over(Document())
        settle(window)
        window.documents.open_paths([folder / f"library {seed}"])
        settle(window, 1800)
        if problem := window.studio.renderer.failure or window.session.model_error:
            raise StudioError(problem)
        user = User(window, {path: member.turn[:, 1] for path, member in members.items()}, stands)
        user.actions["drop the library"] += 1
        wrong = len(user.wrong())
        user.finish()
        kinds |= dict.fromkeys(user.actions)
        figures = len(members), wrong, len(user.wrong()), user.actions.total()
        columns.append(user.actions + Counter(dict(zip(_FIGURES, figures, strict=True))))
    rows = [(name, *(str(column[name]) for column in columns)) for name in (*_FIGURES, *kinds)]
    note = f"Upright is within {LEVEL_DEGREES:g}°, or looking the same as if it were.\n"
    return f"{table(('', *(f'library {seed}' for seed in seeds)), rows)}\n{note}"
