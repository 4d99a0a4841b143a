import numpy as np

from qae_studio.geometry.cube import ROTATIONS
from qae_studio.session.surfaces import Collection
from tests.session.shapes import write_chairs


def test_a_collection_shares_one_space_and_follows_the_poses(session, tmp_path):
    paths = list(session.load(*write_chairs(tmp_path, 2)).document.rows)
    collection = Collection(session, session.surfaces)
    collection.want(paths, "chair")
    assert not collection.is_whole
    session.finish()
    assert collection.is_whole and list(collection.members) == paths

    before, turned = dict(session.surfaces.values), ROTATIONS[3] @ session.rotation(paths[0])
    row = session.document.rows[paths[0]].turned_to(turned)
    session.commit("Turn", session.document.with_rows([row]))
    collection.want(paths, "chair")
    assert not collection.members
    session.finish()
    assert collection.is_whole and session.surfaces.values[paths[1]] is before[paths[1]]
    np.testing.assert_allclose(session.surfaces.values[paths[0]].rotation, turned)
