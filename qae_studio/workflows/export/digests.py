"""Files known by their content, which survives copying a folder as times do not."""

from pathlib import Path

from qae_studio.files.manifest import ManifestRow
from qae_studio.files.seal import digest_if_readable


class Digests:
    """Reads a texture once however many models share it."""

    def __init__(self) -> None:
        self._known: dict[tuple[Path, int, int, int, int], str | None] = {}

    def of_file(self, path: Path) -> str | None:
        """None unless it is a file that can be read."""
        try:
            status = path.stat()
        except OSError:
            return None
        # With the inode's time, since a file can be saved again with its size and date.
        key = (path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if not self._known.get(key):
            self._known[key] = digest_if_readable(path)
        return self._known[key]

    def source_changed(self, row: ManifestRow) -> bool:
        return bool(row.receipt and not row.receipt.seal.holds(row.source_path, self.of_file))

    def copy_intact(self, row: ManifestRow, out: Path) -> bool:
        return bool(
            row.receipt and row.output and row.receipt.copy == self.of_file(out / row.output)
        )
