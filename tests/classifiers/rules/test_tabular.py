"""The rule models on tables with categories and missing values, and their text and plots."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import recall_score

from fuzzybench.classifiers import (
    FARCHD,
    FURIA,
    GNRCS,
    HTSK,
    NRCS,
    ChiClassifier,
    FuzzyTreeClassifier,
    MamdaniClassifier,
)

TABULAR_MODELS = [
    ChiClassifier(),
    FURIA(random_state=0),
    FARCHD(n_evaluations=1500, random_state=0),
    FuzzyTreeClassifier(),
    HTSK(max_epochs=60, random_state=0),
]
NUMERIC_MODELS = [NRCS(), GNRCS(5, random_state=0), MamdaniClassifier()]


def get_class_name(model):
    return type(model).__name__


@pytest.fixture(params=TABULAR_MODELS, ids=get_class_name)
def tabular_model(request):
    return clone(request.param)


@pytest.fixture(params=TABULAR_MODELS + NUMERIC_MODELS, ids=get_class_name)
def model(request):
    return clone(request.param)


def make_clinical_data(n_samples=300, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(30, 80, n_samples).astype(float),
            "thal": rng.choice(["normal", "fixed", "reversible"], n_samples).astype(object),
            "smoker": rng.random(n_samples) < 0.4,
            "chol": rng.normal(240, 40, n_samples),
        }
    )
    y = np.where((X["thal"] == "reversible") | (X["smoker"] & (X["age"] > 60)), "ill", "well")
    X.loc[::17, "thal"] = None
    X.loc[::23, "age"] = np.nan
    return X, y


def test_model_learns_from_categories_and_missing_values(tabular_model):
    X, y = make_clinical_data()
    queries, y_true = make_clinical_data(seed=1)
    assert tabular_model.fit(X, y).score(queries, y_true) > 0.8
    unusual_queries = pd.DataFrame(
        [[None] * 4, [1e9, "unheard of", True, -1e300]], columns=X.columns
    )
    assert np.allclose(tabular_model.predict_proba(unusual_queries).sum(axis=1), 1)
    assert re.search("thal is (mostly )?reversible", tabular_model.rules_text())
    restored = pickle.loads(pickle.dumps(tabular_model))
    assert (restored.predict(queries) == tabular_model.predict(queries)).all()


def test_model_is_independent_of_column_dtype_and_unused_categories(tabular_model):
    X, y = make_clinical_data()
    expected = tabular_model.fit(X, y).predict_proba(X)
    expected_text = tabular_model.rules_text()
    extended_dtype = pd.CategoricalDtype(["reversible", "absent", "normal", "fixed"])
    for table in X.astype({"thal": extended_dtype, "smoker": "category"}), X.convert_dtypes():
        assert np.array_equal(tabular_model.predict_proba(table), expected)
        assert clone(tabular_model).fit(table, y).rules_text() == expected_text
    for rows in X.to_numpy(), X.to_numpy().tolist():
        assert np.array_equal(tabular_model.fit(rows, y).predict_proba(rows), expected)
        assert tabular_model.rules_text(feature_names=X.columns) == expected_text


def test_category_is_recognized_as_string_or_number():
    model = FURIA().fit(pd.DataFrame({"doors": ["2", "4", "more"] * 4}), list("abc") * 4)
    assert model.predict(pd.DataFrame({"doors": [4, 2, np.nan]})).tolist()[:2] == ["b", "a"]
    model.fit(pd.DataFrame({"smoker": [True, False] * 4}), list("ab") * 4)
    assert model.predict(pd.DataFrame({"smoker": [0.0, 1.0]})).tolist() == ["b", "a"]


def test_model_tolerates_empty_constant_and_identifier_columns(tabular_model):
    X, y = make_clinical_data(400)
    queries, y_true = make_clinical_data(seed=1)
    for table_index, table in enumerate((X, queries)):
        table["id"] = [f"p{table_index}-{row}" for row in range(len(table))]
        table["empty"] = np.nan
        table["same"] = "x"
        table["no text"] = None
    assert tabular_model.fit(X, y).score(queries.assign(empty="text"), y_true) > 0.8
    assert (tabular_model.rules_frame()[["empty", "same", "no text"]] == "").all(axis=None)
    for feature in "empty", "same", "no text", "thal", "age":
        tabular_model.plot_memberships(feature, Figure().subplots())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"age": "old"}, "'age' of X was numeric in training"),
        ({"chol": np.inf}, "'chol' of X contains inf"),
    ],
)
def test_invalid_value_error_names_column(change, message):
    X, y = make_clinical_data()
    with pytest.raises(ValueError, match=message):
        ChiClassifier().fit(X, y).predict(X.assign(**change))


def test_rules_use_custom_feature_and_class_names(model):
    X, y = load_iris(return_X_y=True)
    features = ["a", "class", "c", "$d^$"]
    classes = ["setosa", "versicolor", "virginica"]
    frame = model.fit(X, y).rules_frame(features, classes)
    lines = model.rules_text(None, features, classes).splitlines()
    assert list(frame) == [*features, "class", "weight"]
    assert [re.search(r"THEN (\w+)", line)[1] for line in lines] == frame.iloc[:, 4].tolist()
    assert set(frame.iloc[:, 4]) == set(classes)
    conditions = np.mean([line.count(" AND ") + 1 for line in lines])
    assert model.fit_statistics() == {"Rules": len(lines), "Conditions": conditions}
    assert model.rules_text(2, features, classes).splitlines() == lines[:2]
    with pytest.raises(ValueError, match="class_names has 2 names, but the model has 3"):
        model.rules_text(class_names=classes[:2])


def test_term_interval_ends_at_membership_one_half():
    X, y = load_wine(return_X_y=True)
    for model in ChiClassifier(), FARCHD(n_evaluations=500, random_state=0):
        for line in model.fit(X, y).plot_memberships(9, Figure().subplots()).lines:
            bounds = [float(bound) for bound in re.findall(r"-?[\d.]+", line.get_label())]
            assert np.interp(bounds, *line.get_data()) == pytest.approx(0.5, abs=0.02)


def test_plot_does_not_parse_dollar_signs_as_math():
    X = pd.DataFrame({"pay": ["$1^$", "_b"] * 3})
    ax = ChiClassifier().fit(X, [0, 1] * 3).plot_memberships("pay", Figure().subplots())
    ax.figure.savefig("pay.png")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["$1^$", "_b"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e300, 1e-300, 1e3])
def test_unit_changes_no_probability_and_appears_in_rules(tabular_model, unit):
    X, y = load_wine(return_X_y=True)
    expected = tabular_model.fit(X[::2], y[::2]).predict_proba(X[1::2])
    values = tabular_model.plot_memberships(12, Figure().subplots()).lines[0].get_xdata()
    tabular_model.fit(X[::2] * unit, y[::2])
    assert np.allclose(tabular_model.predict_proba(X[1::2] * unit), expected)
    assert np.allclose(
        tabular_model._compute_membership_curves(12)[0][[0, -1]] / unit, values[[0, -1]]
    )
    assert not re.search("nan|inf", tabular_model.rules_text())


@pytest.mark.parametrize("model", TABULAR_MODELS[1:3], ids=get_class_name)
def test_class_weight_increases_rare_class_recall(model):
    rng = np.random.default_rng(0)
    y = np.where(rng.random(2000) < 0.04, "rare", "common")
    X = rng.normal(size=(2000, 2)) + 1.2 * (y == "rare")[:, None]

    def compute_recall(weights):
        fitted = clone(model).set_params(class_weight=weights).fit(X[:1000], y[:1000])
        return recall_score(y[1000:], fitted.predict(X[1000:]), pos_label="rare")

    assert (
        min(compute_recall("balanced"), compute_recall({"rare": 25})) > compute_recall(None) + 0.1
    )
    assert compute_recall({"rare": 0}) == 0
    with pytest.raises(ValueError, match="class_weight must be"):
        compute_recall({"rare": -1})


def test_chi_merges_rules_only_when_all_categories_agree():
    X = pd.DataFrame({"colour": list("rgbrgb"), "size": list("sssLLL")})
    frame = ChiClassifier().fit(X, list("aaaabb")).rules_frame()
    assert frame.iloc[0].tolist() == ["", "s", "a", 1]
    assert sorted(frame["colour"][1:]) == ["b", "g", "r"]


def test_plot_memberships_error_names_invalid_feature():
    model = ChiClassifier().fit(pd.DataFrame({"age": [1, 2], "chol": [3, 4]}), [0, 1])
    with pytest.raises(ValueError, match=r"feature must be .* one of age, chol; got 'height'"):
        model.plot_memberships("height")


def test_rules_text_reports_default_class_when_no_rule_is_found():
    X = np.ones((5, 2))
    y = list("abbab")
    assert FURIA().fit(X, y).rules_text() == "No rule was found, so every row is b"
    assert FuzzyTreeClassifier().fit(X, y).rules_text() == "ALWAYS b (weight 0.60, 5 rows)"
    assert FURIA().fit(X, y).rules_frame().shape == (0, 4)
