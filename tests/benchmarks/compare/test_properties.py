"""Random valid tables need no option, and altered ones never give a wrong leader."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fuzzybench.benchmarks import UserError
from fuzzybench.benchmarks.compare.policy import confirm_reading
from fuzzybench.benchmarks.compare.score_file import read_scores

N_TABLES = 20
DATASETS = [
    "alder",
    "birch",
    "cedar",
    "elm",
    "fir",
    "hazel",
    "larch",
    "maple",
    "oak",
    "pine",
    "rowan",
    "yew",
    "ash",
    "beech",
    "holly",
    "lime",
]
METHODS = ["Arno", "Ebro", "Oder", "Tiber", "Volga", "Loire"]


def generate_scores(rng):
    """Return accuracies with a distinct leader, and their unit."""
    n_datasets = rng.integers(5, len(DATASETS) + 1)
    n_methods = rng.integers(2, len(METHODS) + 1)
    dataset_means = rng.permutation(np.linspace(62, 90, n_datasets))[:, None]
    method_effects = rng.uniform(-3, 0, n_methods)
    method_effects[rng.integers(n_methods)] = 4
    values = dataset_means + method_effects + rng.normal(0, 1, (n_datasets, n_methods))
    unit = rng.choice([1, 100])
    values = (values.round(2) * unit / 100).round(4)
    return pd.DataFrame(values, DATASETS[:n_datasets], METHODS[:n_methods]), unit


def add_parameter_column(scores, unit, rng):
    values = [
        rng.choice([4, 8, 16, 32], len(scores)),
        rng.integers(60, 100, len(scores)),
        rng.choice([0.001, 0.01, 0.1], len(scores)),
        rng.choice([0.975, 0.995], len(scores)) * unit,
        rng.uniform(1.5, 35, len(scores)).round(2),
        rng.uniform(100, 5000, len(scores)).round(1),
    ]
    name = rng.choice(["max_depth", "Q", "budget"])
    scores.insert(rng.integers(scores.shape[1] + 1), name, values[rng.integers(len(values))])
    return scores


def add_deviation_columns(scores, unit, rng):
    template = rng.choice(["{}std", "{}_sd", "{} SE", "{}d", "s({})"])
    for method in list(scores):
        deviations = (rng.uniform(0.005, 0.03, len(scores)) * unit).round(4)
        scores.insert(scores.columns.get_loc(method) + 1, template.format(method), deviations)
    return scores


def transpose_scores(scores, unit, rng):
    return scores.T


def reverse_direction(scores, unit, rng):
    return (unit - scores).round(4)


def read_leader(scores, corner, bold_cells):
    """Write a Markdown table, and return the method that has the best mean rank when it is read."""
    lines = [f"|{corner}|{'|'.join(scores)}|", "|-" * (scores.shape[1] + 1) + "|"]
    for name, row in scores.iterrows():
        cells = [
            f"**{value:g}**" if frozenset({name, column}) in bold_cells else f"{value:g}"
            for column, value in row.items()
        ]
        lines.append(f"|{name}|{'|'.join(cells)}|")
    Path("table.md").write_text("\n".join(lines))
    score_file = read_scores(Path("table.md"))
    metric, info = next(iter(confirm_reading(score_file).items()))
    ranks = score_file.get_table(metric).scores.rank(axis=1, ascending=info.lower_is_better)
    return ranks.mean().idxmin()


def choose_bold_cells(scores, rng):
    return set(map(frozenset, scores.idxmax(axis=1).items())) if rng.random() < 0.4 else set()


def test_valid_table_gives_leader_without_question():
    rng = np.random.default_rng(0)
    for _ in range(2 * N_TABLES):
        scores, _ = generate_scores(rng)
        leader = read_leader(scores, "Dataset", choose_bold_cells(scores, rng))
        assert leader == scores.mean().idxmax()


@pytest.mark.parametrize(
    "alterations",
    [
        [add_parameter_column],
        [add_deviation_columns],
        [transpose_scores],
        [reverse_direction],
        [reverse_direction, add_parameter_column],
        [reverse_direction, add_deviation_columns],
        [add_parameter_column, transpose_scores],
        [reverse_direction, transpose_scores],
    ],
    ids=lambda alterations: "+".join(alter.__name__ for alter in alterations),
)
def test_altered_table_gives_leader_or_question(alterations):
    rng = np.random.default_rng(1)
    for _ in range(N_TABLES):
        scores, unit = generate_scores(rng)
        expected_leader = scores.mean().idxmax()
        bold_cells = choose_bold_cells(scores, rng)
        for alter in alterations:
            scores = alter(scores, unit, rng)
        try:
            outcome = read_leader(scores, rng.choice(["", "Dataset", "Method"]), bold_cells)
        except UserError as error:
            outcome = str(error)
        assert outcome == expected_leader or "\nAdd --" in outcome, Path("table.md").read_text()
