import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks import library
from benchmarks.cases import Case
from benchmarks.library_user import User
from qae_studio.geometry.generated import generate
from qae_studio.gui.waiting import settle
from qae_studio.session import review
from tests.benchmarks.pages import tables


def test_the_scripted_user_gets_a_library_upright_and_counts_every_action(window, tmp_path):
    shapes = [
        Case("", kind, generate(kind, n)) for kind in ("bed", "chair", "sofa") for n in (0, 1)
    ]
    (rows,) = tables(library.report(window, shapes, tmp_path, [0], each=2))
    shown, _, left, total, *kinds = (int(row["library 0"]) for row in rows.values())
    assert (shown, left, total) == (6, 0, sum(kinds))

    # With an up that no pose, side or face gives, only the gizmo is left.
    session, odd = window.session, window.align.gallery.listed[0]
    review.leave_as_it_was(session, [odd])
    settle(window)
    up = Rotation.from_euler("xz", [24, -37], degrees=True).apply([0, 1, 0])
    user = User(window, {odd: up}, lambda path, pose: path != odd or pose[1] @ up > 0.999)
    user.finish()
    assert user.actions["drag a ring"] == 2 and np.isclose(
        session.rotation(odd)[1] @ up, 1, 0, 1e-3
    )
