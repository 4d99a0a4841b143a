"""Carrying points from one shape to others."""
