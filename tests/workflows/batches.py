"""Small libraries of files, and checks of what a batch made of them."""

import json
import os
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from qae_studio.files.archives import usable_path
from qae_studio.files.meshes import read_shape
from qae_studio.workflows.export import ExportItem, export

QUARTER = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
HALF = QUARTER @ QUARTER


def write_obj(path, size=1, colour=None):
    """A lopsided tetrahedron; with `colour`, textured through material.mtl and texture.png."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = f"v 0 0 0\nv {size} 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    if colour:
        text = f"mtllib material.mtl\nusemtl wood\n{text}"
        (path.parent / "material.mtl").write_text("newmtl wood\nmap_Kd texture.png\n")
        (path.parent / "texture.png").write_bytes(png(colour))
    path.write_text(text)
    return path


def write_library(root):
    """Returns three folders whose names clash, with shared textures and a bad file."""
    for number in range(14):
        write_obj(root / f"red/{number:02}.obj", number + 1, "red")
    for name in ("blue/00.obj", "blue/stool.obj", "blue/oak/stool.obj"):
        write_obj(root / name, 2.5, "blue")
    write_obj(root / "plain/01.obj", 3.5)
    (root / "red/00b.stl").touch()
    return [root / name for name in ("red", "blue", "plain")]


def png(colour):
    stream = BytesIO()
    Image.new("RGB", (2, 2), colour).save(stream, "PNG")
    return stream.getvalue()


def texture_of(model):
    """The bytes of the image that an OBJ reaches through its material."""

    def follow(path, keyword):
        line = next(line for line in path.read_text().splitlines() if line.startswith(keyword))
        return path.parent / line.split(maxsplit=1)[1]

    return follow(follow(model, "mtllib"), "map_Kd").read_bytes()


def items(*sources, matrix=QUARTER):
    return [ExportItem(source, Path(source.name), matrix, category="chair") for source in sources]


def exported(sources, out, matrix=QUARTER, **options):
    return list(export(items(*sources, matrix=matrix), out, **options))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def manifest_rows(out):
    document = json.loads((out / "alignment.json").read_bytes())
    assert document["format"] == 1
    return document["shapes"]


def edit_manifest(out, number, **fields):
    rows = manifest_rows(out)
    rows[number] |= fields
    (out / "alignment.json").write_text(json.dumps({"format": 1, "shapes": rows}))


def assert_manifest_agrees(out):
    """Each row that names a copy takes its source to that copy. Returns those rows."""
    rows = [row for row in manifest_rows(out) if row["status"] != "failed"]
    for row in rows:
        source = Path(os.path.normpath(out / row.get("base", "") / row["source"]))
        expected = read_shape(usable_path(source)).moved(np.array(row["matrix"]))
        expected = expected.moved(np.eye(3) * row.get("scale", 1))
        found = read_shape(out / row["output"])
        tolerance = 1e-4 * expected.extents().max()
        np.testing.assert_allclose(
            found.bounds(), expected.bounds(), rtol=0, atol=tolerance, err_msg=row["source"]
        )
    return rows
