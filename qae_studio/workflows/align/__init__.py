"""Posing a batch of files, and writing their upright copies."""
