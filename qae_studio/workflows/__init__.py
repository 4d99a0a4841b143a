"""Batches, from files to files. The command line, the window and the Python API call these."""
