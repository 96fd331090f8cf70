"""LEfSe's input: each column is a sample, and the first row holds their classes."""

import numpy as np

from histolearn.io.cells import could_be_classes, typed_name
from histolearn.io.table import RawTable, Roles


def roles_of(table: RawTable) -> Roles | None:
    first, *others = table.names
    classes = np.array([typed_name(name) for name in others], dtype=object)
    if len(others) < 4 or not could_be_classes(classes) or not table.words[:, 0].all():
        return None
    return Roles(tool="LEfSe", transpose=True, ids=first, label=first)
