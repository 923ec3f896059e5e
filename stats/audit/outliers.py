"""Detection of published scores far above the best baseline on the same data set."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

# An outlier exceeds the best baseline by more than both of these: a number of the baseline's
# standard deviations over folds, and a number of percentage points.
_THRESHOLD_SDS = 2
_THRESHOLD_POINTS = 2


@dataclass(frozen=True)
class Outlier:
    """A published score above `threshold`. All three values are percentages."""

    dataset: str
    method: str
    metric: str
    published: float
    best_baseline: str
    baseline_score: float
    threshold: float


def find_outliers(
    scores: pd.DataFrame, metric: str, baselines: pd.DataFrame, dataset_names: Mapping[str, str]
) -> list[Outlier]:
    """Return the `scores` that are far above the best baseline, with the most extreme first.

    `scores` holds percentages by data set and method. `baselines` has the columns dataset,
    classifier, mean and sd, for every metric that `metric` could denote. `dataset_names` maps the
    index of `scores` to the names in `baselines`.
    """
    baselines = baselines.dropna(subset="mean").sort_values("mean", kind="stable")
    best_baselines = baselines.drop_duplicates("dataset", keep="last").set_index("dataset")
    outliers = []
    for dataset, row in scores.iterrows():
        if dataset_names.get(dataset) not in best_baselines.index:
            continue
        best = best_baselines.loc[dataset_names[dataset]]
        threshold = best["mean"] + np.fmax(_THRESHOLD_SDS * best["sd"], _THRESHOLD_POINTS)
        outliers += [
            Outlier(
                dataset=dataset,
                method=method,
                metric=metric,
                published=score,
                best_baseline=best["classifier"],
                baseline_score=best["mean"],
                threshold=threshold,
            )
            for method, score in row[row > threshold].items()
        ]
    return sorted(outliers, key=lambda outlier: outlier.threshold - outlier.published)
