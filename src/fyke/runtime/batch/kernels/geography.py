"""The model's own distance function, compiled, so that columns give the same bits as rows."""

import numpy as np

from fyke.model.functions import great_circle_km
from fyke.runtime.batch.kernels.jit import Floats, kernel, part

_distance = part(great_circle_km)


@kernel
def distances(lat1: Floats, lon1: Floats, lat2: Floats, lon2: Floats) -> Floats:
    found = np.empty(len(lat1))
    for row in range(len(found)):
        found[row] = _distance(lat1[row], lon1[row], lat2[row], lon2[row])
    return found
