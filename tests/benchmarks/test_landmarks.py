import numpy as np
import pytest
from scipy.spatial import KDTree

from benchmarks.landmarks import chair_landmarks
from qae_studio.geometry.generated import generate


@pytest.mark.parametrize("seed", range(30))
def test_landmarks_lie_on_the_chair_where_their_names_say(seed):
    shape, marks = generate("chair", seed), chair_landmarks(seed)
    assert len(marks) in (6, 10)
    gaps = KDTree(shape.vertices).query(list(marks.values()))[0]
    for (name, (x, y, z)), gap in zip(marks.items(), gaps, strict=True):
        assert gap < (0.05 if "foot" in name else 1e-9)
        assert (x > 0) == ("left" in name)
        if "foot" in name:
            assert y < 0.04
        if "front" in name:
            assert z > marks[name.replace("front", "rear")][2] + 0.2
    seat = np.max([place[1] for name, place in marks.items() if "seat" in name])
    assert marks["top of the back, left"][1] > seat + 0.05
