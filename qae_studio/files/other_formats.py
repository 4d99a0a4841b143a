"""Files that hold 3D shapes, or may, in formats that are not read."""

from pathlib import PurePath

from qae_studio.files.meshes import SUFFIXES

_OTHER_3D = frozenset(
    f".{suffix}"
    for kind in (
        "blend max ma mb c4d hip hiplc hipnc lwo lws lxo ztl zpr skp sh3d wings bbmodel vox qb",
        "3ds abc ac ac3d ase b3d bgeo drc egg iqm md2 md3 md5mesh mdl ms3d ogex pmd pmx smd vrm x",
        "vrml wrl wrz x3d x3db x3dv x3dz u3d prc kmz b3dm i3dm pnts zae amf vdb",
        "stpz iges igs brep sat sab x_t x_b jt 3dm 3dxml dwg dxf dwf ifc ifczip rvt rfa",
        "sldprt sldasm ipt iam prt catpart catproduct f3d f3z fcstd scad",
        "vtk vtp vtu msh mesh gts gii pcd las laz e57 pts ptx xyz splat ksplat spz sog",
    )
    for suffix in kind.split()
)
_COMPRESSED = frozenset({".gz", ".bz2", ".xz", ".zst"})
_ARCHIVES = frozenset({".7z", ".rar", ".tar", ".tgz", ".unitypackage"})


def why_unread(name: str) -> str | None:
    """None for a file that is read, and for one that holds no shape."""
    path = PurePath(name.lower())
    inner = path.with_suffix("").suffix if path.suffix in _COMPRESSED else ""
    if path.suffix in SUFFIXES:
        return None
    if path.suffix in _ARCHIVES or inner in _ARCHIVES:
        return "an archive, which may hold shapes; unpack it"
    if inner in SUFFIXES:
        return "compressed; unpack it"
    if other := {path.suffix, inner} & _OTHER_3D:
        return f"{other.pop()} files are not read; export it as glTF, FBX or OBJ"
    return None
