"""Cluster a library by its codes, whatever the poses of its shapes.

    python examples/cluster_library.py [FOLDER [CLUSTERS]]

With no folder it takes the studio's samples. It writes clusters.csv: open the folder in the
window, and drop that file on Explore to colour the map by cluster.
"""

import sys

from scipy.cluster.hierarchy import fcluster, linkage

import qae_studio as qae
from qae_studio.bundled import SAMPLES

folder = sys.argv[1] if len(sys.argv) > 1 else SAMPLES
count = int(sys.argv[2]) if len(sys.argv) > 2 else 6

table = qae.tabulate(folder)
labels = fcluster(linkage(table.pop("code"), "ward"), count, "maxclust")

for label in sorted(set(labels)):
    print(f"cluster {label}: {', '.join(table['name'][labels == label])}")
table["cluster"] = [f"cluster {label}" for label in labels]
table.save("clusters.csv", overwrite=True)
