"""From shapes to poses: each shape's evidence, its folder's convention, and the decision."""
