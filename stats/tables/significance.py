"""The results of significance tests, as data frames for the CSV files and as formatted tables."""

import numpy as np
import pandas as pd

from fuzzybench.stats.inference import frequentist
from fuzzybench.stats.inference.bayesian import (
    Posterior,
    bayesian_correlated_t,
    sample_signed_rank_posteriors,
)
from fuzzybench.stats.inference.comparison import FINNER_CAVEAT
from fuzzybench.stats.inference.corrections import finner, holm
from fuzzybench.stats.inference.formatting import format_count, format_p_value
from fuzzybench.stats.inference.paired import build_direction_matrix, build_p_value_matrix
from fuzzybench.stats.inference.result import PAIR_TEST_NAMES, Comparison, SampleUnit
from fuzzybench.stats.tables.scores import choose_decimals, format_number
from fuzzybench.stats.tables.table import Table

BAYESIAN_TEST_NAMES = {SampleUnit.DATASET: "signed-rank test", SampleUnit.FOLD: "correlated t-test"}
RANK_COLUMNS = ["comparison", "metric", "classifier", "mean_rank", "note"]
FRIEDMAN_COLUMNS = [
    "comparison", "metric", "statistic", "p_value", "critical_distance", "critical_value",
    "iman_davenport", "iman_davenport_p", "n_datasets", "n_classifiers", "test", "note",
]  # fmt: skip


def build_friedman_record(result: Comparison) -> dict[str, object]:
    """Build a row of friedman.csv. It omits the Friedman columns if that test does not apply."""
    friedman_fields = result.friedman._asdict() if result.friedman else {}
    return friedman_fields | {
        "critical_distance": result.critical_distance,
        "n_datasets": 1 if result.is_single_dataset else len(result.scores),
        "n_classifiers": len(result.methods),
        "test": result.test_name,
    }


def build_omnibus_table(results: dict[str, Comparison]) -> Table:
    """Tabulate the Friedman, Iman-Davenport and aligned-ranks tests of each metric."""
    rows = []
    for metric, result in results.items():
        if friedman := result.friedman:
            aligned = frequentist.aligned_friedman(result.scores)
            rows.append(
                [
                    metric,
                    f"{friedman.statistic:.2f}",
                    f"{friedman.critical_value:.2f}",
                    format_p_value(friedman.p_value),
                    f"{friedman.iman_davenport:.2f}",
                    format_p_value(friedman.iman_davenport_p),
                    f"{aligned.statistic:.2f}",
                    format_p_value(aligned.p_value),
                    format_number(result.critical_distance or np.nan, decimals=3),
                ]
            )
    header = [
        "Metric", "Friedman χ²", "Critical value", "p", "Iman-Davenport F", "p", "Aligned χ²", "p",
        "Nemenyi CD",
    ]  # fmt: skip
    return Table("Omnibus tests", header, rows)


def build_pairwise_frame(result: Comparison) -> pd.DataFrame:
    """Build the rows of pairwise.csv: one for each pair, with the better ranked method as `a`."""
    methods = np.array(result.methods, dtype=object)
    pair_results = result.pair_results
    a, b = np.triu_indices(len(methods), 1)
    means = result.scores.mean().to_numpy()
    wins = result.win_counts[a, b]
    losses = result.win_counts[b, a]
    favours = pair_results.favours
    frame = pd.DataFrame(
        {
            "a": methods[a],
            "b": methods[b],
            # Adding 0.0 converts -0.0 to 0.0.
            "mean_difference": frequentist.compute_differences(means[a], means[b]) + 0.0,
            "wins": wins,
            "ties": len(result.scores) - wins - losses,
            "losses": losses,
            "test": PAIR_TEST_NAMES[result.unit],
            "statistic": pair_results.statistic,
            "p_value": pair_results.p_value,
            "p_holm": holm(pair_results.p_value),
            "favours": np.select([favours > 0, favours < 0], ["a", "b"], ""),
        }
    )
    if result.is_rank_based and result.p_values is not None:
        column = "p_nemenyi" if result.critical_distance else "p_posthoc"
        frame[column] = result.p_values.to_numpy()[a, b]
    return frame


def get_default_rope(result: Comparison) -> float:
    """Return the region of practical equivalence: 1 for percentages, and 0.01 for fractions."""
    return 1.0 if (result.scores.abs().to_numpy() > 1).any() else 0.01


def _format_signed_p_values(p_values: pd.Series, favours: pd.Series, alpha: float) -> list[str]:
    """Format `p_values`, and append the sign of `favours` to those below `alpha`."""
    texts = []
    for method, p_value in p_values.items():
        text = format_p_value(p_value)
        if p_value < alpha:
            text += "+" if favours[method] > 0 else "−"
        texts.append(text)
    return texts


def _build_p_value_columns(
    result: Comparison, method: str, is_control: bool
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the p-value columns of `method` against the others, and the notes that explain them.

    `is_control` is whether `method` was chosen before the scores were seen.
    """
    assert result.procedure and result.p_values is not None and result.favours is not None
    methods = result.scores.columns
    baselines = methods.drop(method)
    # After an omnibus test that does not reject, no pair is significant.
    alpha = 0 if result.omnibus_retains_null else result.alpha
    columns = {}
    notes = []

    if result.is_rank_based or (is_control and len(baselines) > 1):
        heading = "p Nemenyi" if result.critical_distance else "p all pairs"
        p_values = result.p_values.loc[method, baselines]
        columns[heading] = _format_signed_p_values(p_values, result.favours.loc[method], alpha)
        notes.append(f"{heading}: {result.procedure.phrase}, as in the diagram.")

    if is_control:
        p_values = result.compute_control_p_values(method)
        family = f"these {format_count(len(baselines), 'comparison')}"
    else:
        # Selecting the best ranked method involves every comparison.
        adjusted = holm(result.pair_results.p_value)
        p_values = build_p_value_matrix(adjusted, methods).loc[method, baselines]
        family = f"all pairs, as {method} is shown only for coming first"
    heading = f"p {PAIR_TEST_NAMES[result.unit]}"
    favours = build_direction_matrix(result.pair_results.favours, methods).loc[method]
    columns[heading] = _format_signed_p_values(p_values, favours, alpha)
    if len(baselines) > 1:
        notes.append(f"{heading}: with Holm's correction over {family}.")

    if is_control and result.friedman:
        unadjusted = frequentist.run_rank_z_tests(result.scores).loc[method, baselines]
        favours = result.mean_ranks - result.mean_ranks[method]
        for heading, adjust in (("p Holm", holm), ("p Finner", finner)):
            p_values = pd.Series(adjust(unadjusted), baselines)
            columns[heading] = _format_signed_p_values(p_values, favours, alpha)
        notes.append(f"p Holm, p Finner: mean ranks, with {method} as the control. {FINNER_CAVEAT}")
    notes.append(f"+ and − mark a significant result for and against {method}.")
    return columns, notes


def _compute_posteriors(result: Comparison, method: str, rope: float) -> list[Posterior]:
    oriented = frequentist.orient_scores(result.scores, result.lower_is_better)
    method_scores = oriented[method].to_numpy()
    baseline_scores = oriented.drop(columns=method).to_numpy().T
    if result.test_share is None:
        differences = frequentist.compute_differences(method_scores, baseline_scores)
        return sample_signed_rank_posteriors(differences, rope)
    return [
        bayesian_correlated_t(method_scores, scores, result.test_share, rope, result.subjects)
        for scores in baseline_scores
    ]


def build_focus_table(result: Comparison, metric: str, focus: str | None, rope: float) -> Table:
    """Tabulate every test of `focus`, or else of the best method, against each other method."""
    method = result.get_reference_method(focus)
    counts = frequentist.wins_ties_losses(result.scores, method, result.lower_is_better)
    means = result.scores.mean()
    decimals = choose_decimals(result.scores)
    columns = {"Against": list(counts.index)}
    if not result.is_single_dataset:
        columns["Mean rank"] = list(map(format_number, result.mean_ranks.drop(method)))
    columns["Mean gap"] = [
        format_number(difference, decimals) for difference in means[method] - means.drop(method)
    ]
    columns["W/T/L"] = ["/".join(map(str, row)) for row in counts.to_numpy()]
    p_value_columns, notes = _build_p_value_columns(result, method, is_control=method == focus)
    columns |= p_value_columns
    if result.unit in BAYESIAN_TEST_NAMES:
        probabilities = np.array(_compute_posteriors(result, method, rope)).T
        headings = ("P(better)", "P(same)", "P(worse)")
        for heading, values in zip(headings, probabilities, strict=True):
            columns[heading] = list(map(format_number, values))
        notes.append(
            f"P: the Bayesian {BAYESIAN_TEST_NAMES[result.unit]}, with differences up to {rope:g} "
            "counted as the same."
        )
    return Table(
        caption=f"{method} against each other classifier on {metric}",
        header=list(columns),
        rows=[list(row) for row in zip(*columns.values(), strict=True)],
        note=" ".join([f"W/T/L: wins, ties and losses over {result.unit.value}.", *notes]),
    )
