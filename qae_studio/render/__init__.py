"""Pictures of shapes, with no OpenGL."""
