import numpy as np


def test_copies_are_found_however_their_previews_are_welded(session, tmp_path):
    """Modellers leave faces a hair apart. One file's materials keep those from being welded."""
    cube = np.array([(x, y, z) for x in (0, 3) for y in (0, 2) for z in (0, 1)], float)
    sheet = np.array([(0, 1, 2), (1, 3, 2)])
    walls = np.array([(0, 4, 1), (1, 4, 5), (0, 2, 4), (2, 6, 4), (4, 6, 5)])
    points = "".join(f"v {x} {y} {z}\n" for x, y, z in np.vstack([cube, cube + 1e-5]))
    first, second = (
        "".join(f"f {a} {b} {c}\n" for a, b, c in faces + 1)
        for faces in (np.vstack([sheet, walls]), walls + 8)
    )
    (tmp_path / "a.mtl").write_text("newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 0 1\n")
    painted, plain = tmp_path / "painted.obj", tmp_path / "plain.obj"
    painted.write_text(f"mtllib a.mtl\n{points}usemtl a\n{first}usemtl b\n{second}")
    plain.write_text(points + first + second)
    session.load(painted, plain)
    while (copies := session.likeness.copies()) is None:
        session.finish()
    assert copies == [[painted, plain]]
