"""The figures of the manual. From a checkout: `python -m benchmarks NAME`."""

# Each is a module here, whose `run(data, quick, device)` yields its report as Markdown.
BENCHMARKS = {
    "align": "Accuracy of `align`, beside other methods",
    "duplicates": "Precision and recall of duplicates, and whether similar shapes are of a kind",
    "files": "Reading and writing meshes, beside trimesh",
    "interpolate": "Whether chairs stay whole, beside a plain autoencoder",
    "library": "The actions that it takes to get 60 mixed shapes upright in the window",
    "match": "Accuracy and speed of `match`, beside bounding boxes",
    "own": "How often a model of a few shapes is right",
    "scale": "Memory and start of `train` on many files",
    "speed": "Training, posing and `align`, beside a plain Conv3d orbit",
    "start": "`align` on one file beside torch's import, and the window's first seconds",
    "unlabelled": "Time and alignment of `train --from-scratch`",
    "warps": "3D matches on people's keypoints, and morphs of the real meshes",
    "window": "The window's responsiveness",
}
