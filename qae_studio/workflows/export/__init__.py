"""The one way that turned copies and their manifest are written, by the window and the commands."""

from qae_studio.workflows.export.exporter import export
from qae_studio.workflows.export.item import ExportItem

__all__ = ["ExportItem", "export"]
