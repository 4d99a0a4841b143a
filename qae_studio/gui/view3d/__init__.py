"""The 3D view: a widget that shows a Scene on pyvistaqt, with picking, tools and overlays."""
