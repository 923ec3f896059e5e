"""Leakage injected into random data does not raise scores, and real features are retained."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_score

from fuzzybench.benchmarks import UserError, load_catalogue
from fuzzybench.benchmarks.data.sources.catalogue_loader import BUNDLED_DIRECTORY

N_ROWS = 240


def make_noise(rng, n_rows=N_ROWS, n_features=3):
    table = pd.DataFrame(rng.normal(size=(n_rows, n_features)).round(3)).add_prefix("x")
    return table.assign(dx=rng.permutation(np.arange(n_rows) % 2))


def make_sorted_noise(rng):
    return make_noise(rng).sort_values("dx", ignore_index=True)


def make_repeated_visits(rng, name, format_id=int, table=None):
    subjects = make_noise(rng, N_ROWS // 3) if table is None else table
    table = subjects.loc[subjects.index.repeat(rng.integers(2, 6, len(subjects)))]
    table = table.assign(x0=table["x0"] + rng.normal(0, 0.02, len(table)))
    return table.assign(**{name: table.index.map(format_id)}).sample(frac=1, random_state=rng)


def make_binary_noise(rng, n_features):
    table = pd.DataFrame(rng.integers(0, 2, (N_ROWS // 3, n_features))).add_prefix("x")
    return table.assign(dx=rng.permutation(np.arange(N_ROWS // 3) % 2))


def make_recordings(rng):
    table = make_repeated_visits(rng, "file", "S{}".format)
    return table.assign(file=table["file"] + "_" + table.groupby("file").cumcount().astype(str))


def add_column(table, name, compute_column):
    return table.assign(**{name: compute_column(table)})


def make_record_numbers(rng):
    return np.sort(rng.choice(10**6, N_ROWS, replace=False))


# For each kind of leakage: a generator, and whether it is handled without raising an error.
LEAKAGE_CASES = {
    "row number": (
        lambda rng: (
            make_sorted_noise(rng).assign(n=np.arange(N_ROWS)).sample(frac=1, random_state=rng)
        ),
        True,
    ),
    "saved index": (
        lambda rng: make_sorted_noise(rng).sample(frac=0.7, random_state=rng).reset_index(names=""),
        True,
    ),
    "index saved twice": (
        lambda rng: (
            make_sorted_noise(rng)
            .sample(frac=0.7, random_state=rng)
            .reset_index(names="Unnamed: 0")
        ),
        True,
    ),
    "record number": (
        lambda rng: (
            make_sorted_noise(rng)
            .assign(RecordNo=make_record_numbers(rng))
            .sample(frac=1, random_state=rng)
        ),
        True,
    ),
    "unknown record number": (
        lambda rng: make_sorted_noise(rng).assign(Akte=make_record_numbers(rng)),
        False,
    ),
    "patients": (lambda rng: make_repeated_visits(rng, "PatientID"), True),
    "patients as strings": (lambda rng: make_repeated_visits(rng, "subject", "P{}".format), True),
    "patients under another name": (lambda rng: make_repeated_visits(rng, "Versuchsperson"), False),
    "patients as strings, under another name": (
        lambda rng: make_repeated_visits(rng, "who", "P{}".format),
        False,
    ),
    "patients numbered by class": (
        lambda rng: make_repeated_visits(rng, "who", table=make_sorted_noise(rng)),
        False,
    ),
    "patients in a file's name": (make_recordings, True),
    "duplicates": (lambda rng: pd.concat([make_noise(rng, N_ROWS // 3)] * 3), True),
    "duplicates with new ids": (
        lambda rng: pd.concat([make_noise(rng, N_ROWS // 3)] * 3).assign(id=np.arange(N_ROWS)),
        True,
    ),
    "duplicates with new subjects": (
        lambda rng: pd.concat([make_noise(rng, N_ROWS // 3)] * 3).assign(
            patient=np.arange(N_ROWS) // 2
        ),
        True,
    ),
    "duplicates with one feature and a sex": (
        lambda rng: pd.concat(
            [make_noise(rng, N_ROWS // 3, 1).assign(sex=rng.integers(0, 2, N_ROWS // 3))] * 3
        ),
        True,
    ),
    "resampled rows": (
        lambda rng: make_noise(rng).sample(frac=1.5, replace=True, random_state=rng),
        True,
    ),
    "duplicates of discrete rows": (lambda rng: pd.concat([make_binary_noise(rng, 7)] * 3), True),
    "resampled discrete rows": (
        lambda rng: make_binary_noise(rng, 11).sample(N_ROWS, replace=True, random_state=rng),
        True,
    ),
    "class as strings": (
        lambda rng: add_column(make_noise(rng), "w", lambda table: np.where(table["dx"], "a", "b")),
        False,
    ),
    "class as numbers": (
        lambda rng: add_column(make_noise(rng), "w", lambda table: 2.5 - table["dx"]),
        False,
    ),
    "class as a missing value": (
        lambda rng: add_column(
            make_noise(rng), "w", lambda table: np.where(table["dx"], 1, np.nan)
        ),
        False,
    ),
    "class with missing values": (
        lambda rng: add_column(
            make_noise(rng), "w", lambda table: table["dx"].where(rng.random(N_ROWS) < 0.8)
        ),
        False,
    ),
    "subclass": (
        lambda rng: add_column(
            make_noise(rng),
            "w",
            lambda table: (table["dx"] + 2 * rng.integers(0, 3, N_ROWS)).map("k{}".format),
        ),
        False,
    ),
}


def compute_accuracy(X, y, groups):
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    model = ExtraTreesClassifier(5, random_state=0)
    folds = splitter(4, shuffle=True, random_state=0)
    return cross_val_score(model, np.nan_to_num(X, nan=-1), y, groups=groups, cv=folds).mean()


@pytest.mark.parametrize("leak_type", LEAKAGE_CASES)
def test_injected_leakage_is_rejected_or_scores_at_chance(load_entry, leak_type):
    make_table, is_handled = LEAKAGE_CASES[leak_type]
    unchecked_scores = []
    checked_scores = []
    for seed in range(5):
        table = make_table(np.random.default_rng(seed))
        table.to_csv("d.csv", index=False)
        features = table.drop(columns="dx").apply(lambda column: pd.factorize(column, sort=True)[0])
        unchecked_scores.append(compute_accuracy(features, table["dx"], None))
        if not is_handled:
            with pytest.raises(UserError, match="under `keep` if it is a real feature"):
                load_entry(path="d.csv", target="dx")
            continue
        dataset = load_entry(path="d.csv", target="dx")
        checked_scores.append(compute_accuracy(dataset.X, dataset.y, dataset.groups))
        assert dataset.notes
        assert load_entry(name="d", data=table, target="dx").fingerprint == dataset.fingerprint
    assert np.mean(unchecked_scores) > 0.75
    # Four standard errors above 0.5, for five times the 80 independent rows.
    assert not checked_scores or np.mean(checked_scores) < 0.6


def test_dropped_subject_column_still_groups_rows(load_entry):
    table = make_repeated_visits(np.random.default_rng(0), "patient_id")
    for options in ({"drop": "patient_id"}, {"features": ["x0", "x1"]}):
        assert (
            load_entry(name="d", data=table, target="dx", **options).groups.max() + 1 == N_ROWS // 3
        )


def test_keep_and_groups_options_override_detection(load_entry):
    rng = np.random.default_rng(0)
    table = make_repeated_visits(rng, "patient_id")
    with_identifier = load_entry(name="d", data=table, target="dx", keep="patient_id")
    assert (with_identifier.feature_names[-1], with_identifier.groups) == ("patient_id", None)
    ungrouped = load_entry(name="d", data=pd.concat([table] * 2), target="dx", groups=False)
    assert (ungrouped.feature_names, ungrouped.groups) == (("x0", "x1", "x2"), None)
    table = make_noise(rng)
    assert (
        load_entry(name="d", data=table.assign(w=table["dx"]), target="dx", keep="w").X.shape[1]
        == 4
    )


@pytest.mark.parametrize("seed", range(16))
def test_real_features_are_retained_and_coincident_rows_are_not_grouped(load_entry, seed):
    rng = np.random.default_rng(seed)
    table = make_noise(rng).assign(
        platelets=rng.choice(np.arange(150, 900), N_ROWS, replace=False),
        NO=rng.integers(5, 60, N_ROWS),
        patient_age=rng.integers(20, 80, N_ROWS),
        body_mass_index=rng.integers(18, 40, N_ROWS),
        region_id=rng.integers(0, 4, N_ROWS),
        student=rng.choice(["yes", "no"], N_ROWS),
    )
    table["dx"] = table["patient_age"] + rng.normal(0, 5, N_ROWS) > 50
    dataset = load_entry(name="d", data=table.sort_values("platelets"), target="dx")
    assert (dataset.X.shape[1], dataset.groups, dataset.notes) == (9, None, ())
    answers = (rng.normal(size=(N_ROWS, 1)) + rng.normal(size=(N_ROWS, 3 + seed % 8)) > 0).astype(
        int
    )
    for y in (answers.sum(axis=1) % 2, answers.mean(axis=1) > 0.5, table["dx"]):
        assert load_entry(name="d", data=(answers, y)).groups is None


def test_catalogue_datasets_loaded_from_csv_retain_all_features(load_entry):
    differently_grouped = set()
    for name in (path.stem for path in BUNDLED_DIRECTORY.glob("*.csv")):
        original = load_catalogue(name)
        table = pd.DataFrame(original.X, columns=original.feature_names)
        for index, categories in original.categories.items():
            table.isetitem(index, table.iloc[:, index].map(dict(enumerate(categories))))
        table.assign(**{"class": original.y}).to_csv("d.csv", index=False)
        dataset = load_entry(path="d.csv")
        assert dataset.feature_names == original.feature_names
        np.testing.assert_array_equal(dataset.X, original.X)
        if (dataset.groups is None) != (original.groups is None):
            differently_grouped.add(name)
    # The vowel files omit their speakers, and the catalogue does not group yeast's duplicates.
    assert differently_grouped == {"vowel", "vowel0", "yeast"}


def test_large_subject_ids_stay_distinct_and_two_subject_columns_raise_error(load_entry):
    table = make_repeated_visits(
        np.random.default_rng(0), "patient", lambda index: str(10**18 + index)
    )
    table.to_csv("d.csv", index=False)
    assert load_entry(path="d.csv", target="dx").groups.max() + 1 == N_ROWS // 3
    with pytest.raises(UserError, match="'patient' or 'speaker' may identify subjects"):
        load_entry(name="d", data=table.assign(speaker=np.arange(len(table)) % 12), target="dx")


def test_subject_column_is_detected_in_large_table(load_entry):
    rng = np.random.default_rng(0)
    table = make_repeated_visits(rng, "who", table=make_noise(rng, 10_000))
    with pytest.raises(UserError, match="column 'who' share their class"):
        load_entry(name="d", data=table, target="dx")
