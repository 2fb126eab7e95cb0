"""NumPy's side of numpy-peers.js: prints the median milliseconds of an expression of the arrays in the current folder."""

import json
import statistics
import sys
import timeit

import numpy as np

expression, layouts = sys.argv[1:]
arrays = {
    each["name"]: np.fromfile(each["name"], each["dtype"]).reshape(each["shape"])
    for each in json.loads(layouts)
}
timer = timeit.Timer(expression, globals={"np": np, **arrays})
repeats = max(1, round(0.01 / min(timer.repeat(2, 1))))
print(1000 * statistics.median(timer.repeat(9, repeats)) / repeats)
