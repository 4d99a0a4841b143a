"""The Python API, which `qae_studio` itself offers: a thin layer over the workflows."""
