import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from qae_studio.geometry.generated import generate
from qae_studio.session import opening
from qae_studio.session.loaded import prepare
from qae_studio.session.units import set_unit, unit_of
from tests.session.shapes import write_shape


def test_the_users_unit_overrules_the_files_and_is_undone_and_saved(tmp_path, new_session):
    paths = [write_shape(tmp_path / name) for name in ("a.obj", "b.glb")]
    session = new_session().load(*paths)
    assert [unit_of(session, path) for path in paths] == [None, 1.0]
    set_unit(session, paths, 0.01)
    opening.save_project(session, tmp_path / "p.qaeproj")
    session.undo()
    assert [unit_of(session, path) for path in paths] == [None, 1.0]
    opening.open_document(session, tmp_path / "p.qaeproj")
    assert [unit_of(session.finish(), path) for path in paths] == [0.01, 0.01]


@pytest.mark.parametrize("degrees", [90, 37])
def test_dimensions_are_those_of_the_shape_as_it_stands(degrees):
    bed = generate("bed", 0).moved(100 * np.eye(3))
    turn = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    assert prepare(bed).size(turn) == pytest.approx(bed.moved(turn).extents(), rel=1e-3)
