"""A second decoder of the same codes, at twice the resolution of the grids."""
