"""Benchmarks: each module has a `run` that yields its report as Markdown."""
