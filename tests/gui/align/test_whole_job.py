"""Where one part of the Align workspace meets another."""

import shutil
import threading
import zipfile

import numpy as np
import pytest
from PySide6.QtGui import QFont, QFontMetrics

from qae_studio.files import archives
from qae_studio.gui.names import name_lines
from qae_studio.session import hand_posing, opening
from qae_studio.session.document import Document
from tests.gui.driving import drop, press, settle, write_shape


@pytest.fixture
def library(window, tmp_path, monkeypatch):
    monkeypatch.setenv("QAE_STUDIO_CACHE", str(tmp_path / "cache"))
    write_shape(tmp_path / "in" / "loose.obj")
    with zipfile.ZipFile(tmp_path / "in" / "a pack.zip", "w") as archive:
        archive.write(write_shape(tmp_path / "packed.obj"), "packed.obj")
    drop(window, [tmp_path / "in"])
    settle(window)
    return tmp_path / "in"


def test_copies_go_beside_a_library_that_starts_with_an_archive(window, library):
    dialog = window.align.open_export()
    assert dialog.form.destination == library.with_name("in aligned")
    dialog.reject()


def test_a_project_unpacks_its_archives_in_the_background(window, library, tmp_path, monkeypatch):
    session, threads, fill = window.session, [], archives._fill
    opening.save_project(session, tmp_path / "p.qaeproj")
    session.start_over(Document())
    shutil.rmtree(tmp_path / "cache")
    monkeypatch.setattr(
        archives, "_fill", lambda *a: threads.append(threading.current_thread()) or fill(*a)
    )
    drop(window, [tmp_path / "p.qaeproj", write_shape(tmp_path / "late.obj")])
    settle(window)
    assert {path.stem for path in session.shapes} == {"loose", "packed", "late"}
    assert threads and threading.main_thread() not in threads


def test_escape_stops_a_square_up_under_any_view_and_leaves_the_tool(window, library):
    session, path = window.session, library / "loose.obj"
    askew = hand_posing.pose_at(session, path, np.array([9, 12, -7]))
    hand_posing.set_angles(session, [path], np.array([9, 12, -7]))
    for view in ("2", "6"):
        press(window, "1", "G", view)
        gate = threading.Event()
        session.jobs.submit(hand_posing.LANE, gate.wait)
        hand_posing.square_up(session, [path])
        press(window, "Esc")
        gate.set()
        settle(window)
        assert np.allclose(session.rotation(path), askew)
        assert window.align.commands.hand.handling.name == "turn"


def test_a_name_that_just_fits_is_whole_and_a_version_is_one_word(application):
    font = QFont(application.font())
    for size in range(9, 15):
        font.setPixelSize(size)
        metrics = QFontMetrics(font)
        for name in ("kenney_bedBunk", "quaternius_Chair", "table"):
            assert name_lines(name, metrics, metrics.horizontalAdvance(name), 2) == [name]
    width = metrics.horizontalAdvance("final_v") + 1
    assert name_lines("final_v2", metrics, width, 2) == ["final_", "v2"]


def test_the_angles_shown_are_the_smaller_of_the_two_sets(window, library):
    session, path = window.session, library / "loose.obj"
    for angles in ([0, 180, 0], [180, 0, 0], [10, -135, -20], [-90, 30, 45]):
        hand_posing.set_angles(session, [path], np.array(angles))
        assert np.allclose(abs(hand_posing.angles_of(session, path)), np.abs(angles))
        again = hand_posing.pose_at(session, path, hand_posing.angles_of(session, path))
        assert np.allclose(again, session.rotation(path))
