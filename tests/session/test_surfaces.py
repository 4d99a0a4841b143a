import numpy as np

from qae_studio.geometry.cube import ROTATIONS
from qae_studio.session.library import Encoded
from qae_studio.session.statistics import Studying
from tests.session.shapes import write_chairs


def test_a_collections_statistics_follow_the_poses(session, tmp_path):
    paths = list(session.load(*write_chairs(tmp_path, 2)).document.rows)
    studying = Studying(session)

    def want():
        rows = session.document.rows
        studying.want(
            [Encoded(p, "chair", session.rotation(p), None, None, False, rows[p]) for p in paths]
        )

    want()
    assert not studying.study
    session.finish()
    first = studying.study
    want()
    assert first and studying.study is first and studying.paths == paths

    before, turned = dict(session.surfaces.values), ROTATIONS[3] @ session.rotation(paths[0])
    row = session.document.rows[paths[0]].turned_to(turned)
    session.commit("Turn", session.document.with_rows([row]))
    want()
    assert not studying.study
    session.finish()
    assert session.surfaces.values[paths[1]] is before[paths[1]]
    np.testing.assert_allclose(studying.study.stood[0].rotation, turned)
