import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from qae_studio.geometry.morphology import dilated, eroded, thin_parts


@given(arrays(np.uint8, array_shapes(min_dims=3, max_dims=3, max_side=7)), st.integers(1, 2))
def test_they_are_scipys_filters(grid, reach):
    cube = {"size": 2 * reach + 1, "mode": "constant"}
    assert (dilated(grid, reach) == ndimage.grey_dilation(grid, **cube)).all()
    assert (eroded(grid, reach) == ndimage.grey_erosion(grid, **cube)).all()
    assert (thin_parts(grid, reach) == ndimage.white_tophat(grid, **cube)).all()
