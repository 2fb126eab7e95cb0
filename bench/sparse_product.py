"""SciPy's side of sparse.js: one product for each line of input, of the matrices in the current folder."""

import sys

import numpy as np
from scipy.sparse import csr_array

starts, columns = (np.fromfile(name, np.int32) for name in ("starts", "columns"))
side = len(starts) - 1
matrix = csr_array(
    (np.fromfile("values", np.float32), columns, starts), shape=(side, side)
)
dense = np.fromfile("dense", np.float32).reshape(side, -1)

for request in sys.stdin:
    product = matrix @ dense
    if request.strip() == "save":
        product.tofile("result")
    print(flush=True)
