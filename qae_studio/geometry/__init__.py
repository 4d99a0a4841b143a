"""Shapes, grids, frames and generated shapes. Arrays in, arrays out; no torch."""

# For a reader to import ahead. scipy's parts load on first use, which spares other processes.
SURVEY_MODULES = "qae_studio.geometry.survey", "scipy.sparse.csgraph", "scipy.spatial"
