"""Scenes, their look, picking, and pictures of them that need no OpenGL."""
