"""Align a data set: write upright copies of a folder, and list those that need a look.

    python examples/align_data_set.py [FOLDER [OUT]]

With no folder it takes the studio's samples.
"""

import sys
from collections import Counter

import qae_studio as qae
from qae_studio.bundled import SAMPLES

folder = sys.argv[1] if len(sys.argv) > 1 else SAMPLES
out = sys.argv[2] if len(sys.argv) > 2 else "upright"

rows = qae.align(folder, out=out, origin="floor")  # run it again, and only new files are posed

print(dict(Counter(row.status for row in rows)))
for row in rows:
    if row.status != "aligned":
        print(f"{row.status}: {row.source}: {row.message or row.error}")
