"""Time IFPIFS-Kernel against a random forest, and on ten times the samples, on one thread."""

import sys
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits
from timing import Command, measure_interleaved, measure_seconds, print_row

from fuzzybench.benchmarks import load_catalogue
from fuzzybench.classifiers import IFPIFSKernelClassifier

DATASETS = ("wine", "libras", "vehicle", "yeast", "car")
GENERATED_SIZES = (3000, 5000, 20_000)
N_FEATURES = 20


def generate_data(n_samples: int) -> tuple[Any, Any]:
    """Return samples and labels from four classes."""
    return make_classification(n_samples, N_FEATURES, n_informative=10, n_classes=4, random_state=0)


def fit_and_predict(model: Any, X: Any, y: Any) -> None:
    """Fit `model`, and predict every fourth sample, which is held out."""
    is_test = np.arange(len(y)) % 4 == 0
    model.fit(X[~is_test], y[~is_test]).predict(X[is_test])


def measure_time_and_memory(n_train: int) -> tuple[float, str]:
    """Return the seconds for `n_train` training samples, and the peak memory of such a process."""
    X, y = generate_data(n_train * 4 // 3)
    seconds = measure_seconds(partial(fit_and_predict, IFPIFSKernelClassifier(), X, y))
    command = Command([sys.executable, __file__, len(y)])
    command()
    return seconds, f"{command.peak_megabytes:.0f} MB"


@threadpool_limits.wrap(1)
def time_kernel_classifier() -> None:
    """Print the kernel classifier's rows of the speed table."""
    models = [IFPIFSKernelClassifier(), RandomForestClassifier(random_state=0)]
    # This warm-up fit excludes compilation from the measured times.
    fit_and_predict(IFPIFSKernelClassifier(n_landmarks=40), *generate_data(100))
    datasets = [(data.name, data.X, data.y) for data in map(load_catalogue, DATASETS)]
    datasets += [("generated", *generate_data(n_samples)) for n_samples in GENERATED_SIZES]
    for name, X, y in datasets:
        workloads = [partial(fit_and_predict, model, X, y) for model in models]
        kernel_seconds, forest_seconds = measure_interleaved(workloads, n_rounds=3)
        label = f"IFPIFS-Kernel against a forest: {name}, {len(y):,} × {X.shape[1]}"
        print_row(label, kernel_seconds, forest_seconds)
    small_seconds, small_memory = measure_time_and_memory(20_000)
    large_seconds, large_memory = measure_time_and_memory(200_000)
    print_row(
        label=f"IFPIFS-Kernel on 200,000 × {N_FEATURES}, against ten times its time on 20,000",
        seconds=large_seconds,
        peer_seconds=10 * small_seconds,
        memory=f"{large_memory}, against {small_memory}",
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        if len(sys.argv) > 1:
            fit_and_predict(IFPIFSKernelClassifier(), *generate_data(int(sys.argv[1])))
        else:
            time_kernel_classifier()
