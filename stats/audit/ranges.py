"""Bounds on the ranks and wins that rounded scores allow. A missing score is unbounded."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fuzzybench.stats.inference.frequentist import Array, orient_scores

# The lower bounds and the upper bounds.
type Bounds = tuple[Array, Array]


class RoundedScores:
    """Scores by data set and method, each known only to within its margin."""

    def __init__(self, scores: pd.DataFrame, margins: pd.DataFrame, lower_is_better: bool) -> None:
        self.scores = scores
        self.margins = margins
        self.lower_is_better = lower_is_better
        self._oriented = orient_scores(scores.to_numpy(float), lower_is_better)

    def select(self, rows: Any = slice(None), columns: Any = slice(None)) -> RoundedScores:
        """Return the subset that `DataFrame.loc[rows, columns]` selects."""
        return RoundedScores(
            self.scores.loc[rows, columns], self.margins.loc[rows, columns], self.lower_is_better
        )

    def reverse_direction(self) -> RoundedScores:
        """Return the same scores with `lower_is_better` negated."""
        return RoundedScores(self.scores, self.margins, not self.lower_is_better)

    def aggregate_rows(self, statistic: str) -> RoundedScores:
        """Reduce the scores to one row with `statistic`: "mean", "median" or "sum"."""
        # Each statistic is monotonic in every score, so it maps bounds to bounds.
        low = (self.scores - self.margins).agg(statistic)
        high = (self.scores + self.margins).agg(statistic)
        centers = (high + low) / 2
        margins = (high - low) / 2
        return RoundedScores(centers.to_frame().T, margins.to_frame().T, self.lower_is_better)

    def get_score_bounds(self) -> Bounds:
        """Return the bounds of each unrounded score."""
        scores = self.scores.to_numpy(float)
        margins = self.margins.to_numpy(float)
        return scores - margins, scores + margins

    @cached_property
    def _is_better(self) -> Array:
        """At [row, a, b], whether method a is certainly better than method b on that row."""
        margins = self.margins.to_numpy(float)
        differences = self._oriented[:, :, None] - self._oriented[:, None, :]
        # 0.75 is better than 0.74 although their intervals touch: no score rounds to both.
        thresholds = (margins[:, :, None] + margins[:, None, :]) * (1 - 1e-6)
        return differences > thresholds + 1e-11 * np.abs(self._oriented[:, :, None])

    def get_rank_bounds(self, dense: bool = False) -> Bounds:
        """Return the bounds of each rank under any tie-breaking. `dense` allows ranks 1, 1, 2."""
        n_rows, n_methods = self._oriented.shape
        n_ranks_above = self._is_better.sum(axis=1)
        if dense:
            n_ranks_above = np.zeros_like(n_ranks_above)
            rows = np.arange(n_rows)
            for columns in np.argsort(-self._oriented, axis=1).T:
                better_ranks = np.where(self._is_better[rows, :, columns], n_ranks_above + 1, 0)
                n_ranks_above[rows, columns] = better_ranks.max(axis=1)
        return 1.0 + n_ranks_above, float(n_methods) - self._is_better.sum(axis=2)

    def get_mean_rank_bounds(self, dense: bool = False) -> Bounds:
        """Return the bounds of each method's mean rank."""
        low, high = self.get_rank_bounds(dense)
        return low.mean(axis=0), high.mean(axis=0)

    def get_win_bounds(self) -> Bounds:
        """Count the rows on which each method is certainly the only best, and possibly a best."""
        low, high = self.get_rank_bounds()
        return (high == 1).sum(axis=0), (low == 1).sum(axis=0)

    def get_win_bounds_against(self, control_index: int) -> Bounds:
        """Count each method's certain and possible wins against the method at `control_index`."""
        certain_wins = self._is_better[:, :, control_index].sum(axis=0)
        certain_losses = self._is_better[:, control_index].sum(axis=0)
        return certain_wins, len(self._oriented) - certain_losses
