"""Each finding leads to its action, and each key that a question names settles it."""

import numpy as np
import pandas as pd
import pytest

from fuzzybench.benchmarks import UserError
from fuzzybench.benchmarks.data.leakage.findings import FindingKind
from fuzzybench.benchmarks.data.leakage.policy import POLICY, Action


@pytest.fixture
def read_case(fixtures):
    """Return a function that reads a fixture's table, whose last column is named `class`."""

    def read_case(name):
        table = pd.read_csv(fixtures / "files" / name / "data.csv")
        return table.rename(columns={table.columns[-1]: "class"})

    return read_case


@pytest.fixture
def load_table(load_entry):
    """Return a function that saves a table as CSV and loads it."""

    def load_table(table, **options):
        table.to_csv("d.csv", index=False)
        return load_entry(path="d.csv", **options)

    return load_table


def test_every_kind_has_rule_and_every_question_names_keys_for_both_answers():
    assert set(POLICY) == set(FindingKind)
    for rule in POLICY.values():
        if rule.action is Action.ASK:
            assert "`keep`" in rule.advice or "`groups: false`" in rule.advice
            assert any(key in rule.advice for key in ("`drop`", "Set `groups", "`fold`"))


@pytest.mark.parametrize("name", ["PositionID", "family_id", "id_region"])
def test_repeated_foreign_key_requires_decision(read_case, load_table, name):
    table = read_case("category-id").rename(columns={"PositionID": name})
    for options in ({}, {"groups": False}):
        with pytest.raises(UserError, match=f"'{name}' has repeated values"):
            load_table(table, **options)
    for key, n_categories in (("keep", 0), ("categorical", 14)):
        dataset = load_table(table, **{key: name})
        assert (dataset.feature_names[-1], dataset.groups) == (name, None)
        assert len(dataset.categories.get(3, ())) == n_categories
    assert load_table(table, groups=name).describe().endswith("14 groups")
    dropped = load_table(table, drop=name)
    assert (dropped.feature_names, dropped.groups) == (("a", "b", "c"), None)


@pytest.mark.parametrize(
    "name",
    ["EmployeeNumber", "invoice_no", "Ticket #", "EMPLOYEENUMBER", "employeeid", "Personalnummer"],
)
def test_named_record_number_is_excluded_if_sorted_and_otherwise_requires_decision(
    read_case, load_table, name
):
    table = read_case("identifier-kept").rename(columns={"EmployeeNumber": name})
    dataset = load_table(table)
    assert dataset.feature_names == ("a", "b", "c")
    assert f"'{name}' is excluded as an identifier" in dataset.notes[-1]
    shuffled = table.sample(frac=1, random_state=0)
    with pytest.raises(UserError, match=f"'{name}' could be a record number"):
        load_table(shuffled)
    assert load_table(shuffled, keep=name).feature_names[-1] == name


def test_missing_values_that_reveal_class_require_decision(read_case, load_table):
    table = read_case("leak-by-missingness")
    with pytest.raises(UserError, match=r"'ward' has a value .* '1' in 98% of rows"):
        load_table(table)
    assert load_table(table, keep="ward").X.shape[1] == 4
    assert load_table(table, drop="ward").X.shape[1] == 3


@pytest.mark.parametrize("class_fractions", [(0.05, 0.95), (0.3, 0.3, 0.4), (0.25,) * 4])
@pytest.mark.parametrize("is_inverted", [False, True])
def test_missingness_is_detected_in_numeric_column(load_table, class_fractions, is_inverted):
    rng = np.random.default_rng(0)
    y = rng.choice(len(class_fractions), 600, p=class_fractions)
    table = pd.DataFrame({"a": rng.normal(size=600), "dose": rng.normal(size=600), "class": y})
    has_value = (y == 0) ^ (rng.random(600) < 0.01) ^ is_inverted
    with pytest.raises(UserError, match="'dose' has a value"):
        load_table(table.assign(dose=table["dose"].where(has_value)))
    is_weakly_related = rng.random(600) < np.where(y == 0, 0.6, 0.9)
    assert load_table(table.assign(dose=table["dose"].where(is_weakly_related))).X.shape[1] == 2


def make_visits(rng, n_subjects=40, n_visits=6, decimals=1):
    subjects = pd.DataFrame(
        {
            "height": rng.normal(170, 10, n_subjects).round() / 10 ** (2 * decimals),
            "weight": rng.normal(75, 12, n_subjects).round(decimals),
            "class": np.arange(n_subjects) % 2,
        }
    )
    visits = subjects.loc[subjects.index.repeat(n_visits)]
    return visits.assign(pulse=rng.normal(70, 8, len(visits)).round(1))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("n_subjects", "n_visits", "decimals"), [(40, 6, 1), (100, 2, 1), (100, 4, 0), (500, 3, 1)]
)
def test_subjects_marked_by_constant_features_require_decision(
    load_table, seed, n_subjects, n_visits, decimals
):
    rng = np.random.default_rng(seed)
    table = make_visits(rng, n_subjects, n_visits, decimals).sample(frac=1, random_state=rng)
    with pytest.raises(UserError, match=r"share their class far more often.*Set `groups"):
        load_table(table)


def test_groups_accepts_several_columns(load_table):
    table = make_visits(np.random.default_rng(0))
    key = ["height", "weight"]
    grouped = load_table(table, groups=key)
    assert (grouped.feature_names, grouped.groups.tolist()) == (("pulse",), table.index.tolist())
    with_features = load_table(table, groups=key, keep=key)
    assert with_features.feature_names == ("height", "weight", "pulse")
    np.testing.assert_array_equal(with_features.groups, grouped.groups)
    assert load_table(table, groups=False).groups is None
    with pytest.raises(ValueError, match="expected a column, a list of columns, or false"):
        load_table(table, groups=[])


@pytest.mark.parametrize("seed", range(4))
def test_replicated_design_with_smooth_class_boundary_is_accepted(load_table, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.integers(0, 12, (900, 2)) / 4, columns=["dose", "pressure"])
    table["noise"] = rng.normal(size=900)
    table["class"] = table["dose"] + table["pressure"] > 2 + seed / 2
    assert load_table(table).describe() == "900 rows, 3 features, 2 classes, 0 missing values"


def make_sensor_table(rng):
    table = pd.DataFrame(rng.normal(size=(600, 5)).cumsum(0).round(3)).add_prefix("channel")
    return table.assign(
        timestamp=pd.date_range("2026-01-01", periods=600, freq="h"),
        label=np.repeat(rng.permutation(20) % 2, 30),
    )


TIME_SERIES_VARIANTS = {
    "timestamp": lambda table: table,
    "shuffled": lambda table: table.sample(frac=1, random_state=0),
    "day first, shuffled": lambda table: table.assign(
        timestamp=table["timestamp"].dt.strftime("%d.%m.%Y %H:%M")
    ).sample(frac=1, random_state=0),
    "seconds": lambda table: table.assign(timestamp=np.arange(600) / 8),
}


@pytest.mark.parametrize("variant", TIME_SERIES_VARIANTS)
@pytest.mark.parametrize("options", [{}, {"drop": "timestamp"}])
def test_time_series_requires_decision(load_table, variant, options):
    table = TIME_SERIES_VARIANTS[variant](make_sensor_table(np.random.default_rng(0)))
    with pytest.raises(UserError, match="order of column 'timestamp'"):
        load_table(table, **options)


def test_time_series_without_time_column_is_settled_by_groups_or_fold(load_table):
    table = make_sensor_table(np.random.default_rng(0)).drop(columns="timestamp")
    with pytest.raises(UserError, match="order of the file"):
        load_table(table)
    assert load_table(table, groups=False).groups is None
    with_periods = table.assign(period=np.arange(600) // 120)
    assert load_table(with_periods, groups="period").describe().endswith("5 groups")
    assert len(load_table(with_periods, fold="period").predefined_splits) == 5


def test_independent_rows_with_dates_are_accepted_in_any_order(load_table):
    rng = np.random.default_rng(0)
    table = make_sensor_table(rng)
    table.iloc[:, :5] = rng.normal(size=(600, 5)) + table[["label"]].to_numpy() * 3
    for sort_columns in (["timestamp"], ["label", "timestamp"], ["label", "channel0"]):
        assert load_table(table.sort_values(sort_columns), drop="timestamp").groups is None


def test_classes_may_mix_integers_and_text(read_case, load_table):
    table = read_case("mixed-class-labels")
    dataset = load_table(table)
    assert dataset.class_names == ("1", "2", "3", "5", "U")
    assert [dataset.class_names[index] for index in dataset.y] == table["class"].tolist()
    table.loc[0, "class"] = "l"
    with pytest.raises(UserError, match=r"line 2, column 'class': 'l' is not a number"):
        load_table(table)
