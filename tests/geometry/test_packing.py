import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from qae_studio.geometry.generated import generate
from qae_studio.geometry.packing import columns_of, pack, signature_of, unpack
from qae_studio.geometry.voxels import shell_cells

shells = arrays(np.uint8, st.tuples(st.just(3), st.integers(1, 300)))
pictures = arrays(np.uint8, st.integers(1, 64).map(lambda side: (side, side)))


@given(shells | pictures, st.sampled_from("CF"))
def test_unpacking_gives_back_what_was_packed(array, order):
    packed = pack(np.asarray(array, order=order))
    np.testing.assert_array_equal(unpack(packed), array, strict=True)
    assert columns_of(packed) == array.shape[1]


@given(shells | pictures, st.integers(0, 2**16))
def test_one_changed_byte_changes_the_signature(array, place):
    changed = array.copy()
    changed.flat[place % array.size] ^= 1
    assert signature_of(pack(changed)) != signature_of(pack(array))


def test_a_chair_takes_under_two_kilobytes():
    assert len(pack(shell_cells(generate("chair", 0), 32))) < 2000
