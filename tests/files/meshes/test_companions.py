import hashlib
import unicodedata
from pathlib import PurePosixPath

import numpy as np
import pytest

from qae_studio.files.meshes import read_shape
from tests.files.meshes.helpers import QUARTER, png, save, write_copy

MESH = b"v 0 0 0\nv 1 0 0\nv 0 2 0\nvt 0 0\nusemtl wood\nf 1/1 2/1 3/1\n"


def chair(folder, image=b"wood.png", library=b"material.mtl"):
    save(folder / library.decode(), b"newmtl wood\r\nmap_Kd -bm 0.5 " + image + b"\r\n")
    return save(folder / "chair.obj", b"mtllib " + library + b"\n" + MESH)


def texture_of(path):
    return read_shape(path, appearance=True).parts[0].texture


def places(copy):
    return [str(file.path) for file in copy.files]


def test_companions_of_one_name_do_not_overwrite_each_other(tmp_path):
    granted, copies = {}, []

    def claim(path, digest):
        return granted.setdefault(path, digest) == digest

    colours = ["red", "blue", "red"]
    for number, colour in enumerate(colours):
        save(tmp_path / str(number) / "wood.png", png(colour))
        source, target = chair(tmp_path / str(number)), PurePosixPath(f"{number}.obj")
        copies.append(write_copy(source, QUARTER, tmp_path / "out", target=target, claim=claim))
    assert [texture_of(path) for path, _ in copies] == list(map(png, colours))
    assert places(copies[1][1]) == ["wood-2.png", "material-2.mtl", "1.obj"]
    assert places(copies[2][1]) == ["wood.png", "material.mtl", "2.obj"]
    for path, digest in granted.items():
        assert hashlib.sha256((tmp_path / "out" / path).read_bytes()).hexdigest() == digest


@pytest.mark.parametrize(
    ("reference", "stored", "place"),
    [
        (b"maps\\wood.png", "maps/wood.png", "set/maps/wood.png"),
        (b"MAPS/Wood.PNG", "maps/wood.png", "set/MAPS/Wood.PNG"),
        (b"../shared/wood.png", "../shared/wood.png", "shared/wood.png"),
        (b'"old oak.png"', "old oak.png", "set/old oak.png"),
        (b"wood.png # from the shop", "wood.png", "set/wood.png"),
        ("chêne.png".encode("cp1252"), "chêne.png", "set/chêne.png"),
        ("chêne.png".encode(), unicodedata.normalize("NFD", "chêne.png"), "set/chêne.png"),
    ],
)
def test_a_reference_that_can_stay_is_left_alone(tmp_path, reference, stored, place):
    source = chair(tmp_path / "in" / "set", reference)
    save(source.parent / stored, png())
    path, copy = write_copy(
        source,
        np.eye(4),
        tmp_path / "out",
        target=PurePosixPath("set/a.obj"),
        gather=[tmp_path / "in"],
    )
    assert places(copy) == [place, "set/material.mtl", "set/a.obj"] and texture_of(path) == png()
    assert all(
        (tmp_path / "out" / file.path).read_bytes() == file.source.read_bytes()
        for file in copy.files
    )


@pytest.mark.parametrize(
    "reference",
    ["../wood.png", "a/../../wood.png", "{absolute}", "C:\\art\\wood.png", "\\\\host\\wood.png"],
)
def test_no_reference_leads_out_of_the_output_folder(tmp_path, reference):
    image = save(tmp_path / ("in/wood.png" if "\\" in reference else "wood.png"), png())
    (tmp_path / "in" / "a").mkdir(parents=True)
    source = chair(tmp_path / "in", reference.format(absolute=image).encode())
    path, copy = write_copy(source, QUARTER, tmp_path / "out", gather=[tmp_path])
    assert places(copy) == ["wood.png", "material.mtl", "chair.obj"]
    assert path.with_name("material.mtl").read_bytes().endswith(b" 0.5 wood.png\r\n")


def test_a_library_in_another_folder_keeps_its_textures(tmp_path):
    save(tmp_path / "materials" / "maps" / "wood.png", png())
    (tmp_path / "in").mkdir()
    source = chair(tmp_path / "in", b"maps/wood.png", b"../materials/my wood.mtl")
    path, copy = write_copy(source, QUARTER, tmp_path / "out", gather=[tmp_path])
    assert places(copy) == ["maps/wood.png", "my wood.mtl", "chair.obj"]
    assert path.read_bytes().startswith(b"mtllib my wood.mtl\n")


@pytest.mark.parametrize("name", ["diary.txt", "diary.png", "diary.mtl", "diary.tga"])
def test_only_materials_and_images_come_along(tmp_path, name):
    save(tmp_path / name, "Dear diary, this is private")
    source = chair(tmp_path, name.encode())
    save(source, f"mtllib {name}\n".encode() + source.read_bytes())
    _, copy = write_copy(source, QUARTER)
    assert places(copy) == ["material.mtl", "chair.obj"]
    assert [note.split(",")[0] for note in copy.notes] == [
        f"{name} is not a material library",
        f"{name} is not an image",
    ]


def test_what_is_missing_is_noted_and_stays_named(tmp_path):
    source = chair(tmp_path)
    save(source, b"mtllib my absent.mtl other.mtl\n" + source.read_bytes())
    path, copy = write_copy(source, QUARTER)
    assert copy.notes == ("my absent.mtl is missing", "other.mtl is missing", "wood.png is missing")
    assert path.read_bytes().startswith(b"mtllib my absent.mtl other.mtl\n")
