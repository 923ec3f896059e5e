"""The nearest neighbour rule, in each form that a user's method can have."""

import shutil
import sys

import numpy as np

from experiments import write_files

HAS_OCTAVE = bool(shutil.which("octave"))
FILES = {
    "measures.py": """
        def distance(a, b):
            total = 0.0
            for index in range(len(a)):
                total += (a[index] - b[index]) ** 2
            return total ** 0.5
    """,
    "nearest.m": """
        function labels = nearest(train, C, test, k)
          labels = zeros(size(test, 1), 1);
          for i = 1:size(test, 1)
            [~, order] = sort(squares(train, test(i, :)));
            labels(i) = mode(C(order(1:k)));
          end
        end
    """,
    "squares.m": "function d = squares(rows, row)\n  d = sum((rows - row) .^ 2, 2);\nend\n",
    "nearest.py": """
        import math, sys
        from lib.reading import read
        train, test, k = read(sys.argv[1]), read(sys.argv[2]), int(sys.argv[4])
        assert len(train[0]) == len(test[0]) + 1 and min(row[-1] for row in train) == 1
        with open(sys.argv[3], "w") as out:
            for row in test:
                nearest = sorted(train, key=lambda item: math.dist(item[:-1], row))
                votes = [int(item[-1]) for item in nearest[:k]]
                print(max(sorted(votes), key=votes.count), file=out)
    """,
    "lib/reading.py": """
        def read(path):
            return [list(map(float, line.split(","))) for line in open(path)]
    """,
}


def make_entries_in_all_forms(**options):
    """Each has k = 1, or the `grid` given as a list."""

    class Nearest:
        def __init__(self, k=1):
            self.k = k

        def fit(self, X, y):
            self.X = X
            self.y = y

        def predict(self, X):
            nearest = ((X[:, None] - self.X) ** 2).sum(axis=2).argsort(kind="stable")[:, : self.k]
            return [np.bincount(votes).argmax() for votes in self.y[nearest]]

    def set_k(name="k"):
        return {"grid": {name: options["grid"]}} if options else {"params": {name: 1}}

    write_files(FILES)
    measure = {"name": "function", "class": "Fuzzy 3NN", "steps": [], **set_k("n_neighbors")}
    measure.setdefault("params", {})["metric"] = {"function": "measures.py:distance"}
    command = f"{sys.executable} -S nearest.py {{train}} {{test}} {{out}} {{k}}"
    entries = [
        {"name": "object", "estimator": Nearest(), **set_k()},
        measure,
        {"name": "program", "command": command, "files": ["lib"], **set_k()},
    ]
    if HAS_OCTAVE:
        entries.append({"name": "matlab", "class": "nearest.m", **set_k()})
    return entries
