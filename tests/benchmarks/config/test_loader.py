import sys
from pathlib import Path

import pytest

from fuzzybench import stats
from fuzzybench.benchmarks.cli import main
from fuzzybench.benchmarks.config.loader import load_config
from fuzzybench.benchmarks.config.schema import POSTHOCS

BASE_CONFIG = "datasets: [wine]\nclassifiers:\n  - FSSC\n"
ALIASES = "definitions:\n  - &a0 1\n" + "".join(
    f"  - &a{index + 1} [{f'*a{index}, ' * 10}]\n" for index in range(10)
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BASE_CONFIG + "cv: {fold: 3}", ["line 4, cv.fold", "Did you mean 'folds'?"]),
        (BASE_CONFIG + "cv: {folds: 1}", ["line 4, cv.folds", "greater than or equal to 2"]),
        (BASE_CONFIG + "cv: {folds: 100}", ["wine cannot be split"]),
        (BASE_CONFIG + "cv: {scheme: holdout, folds: 3}", ["`folds` has no meaning"]),
        (BASE_CONFIG + "metrics: [Acc, MacroF]", ["metrics[1]", "Did you mean 'MacF'?"]),
        (BASE_CONFIG + "  - IFPIFCS", ["line 4, classifiers[1]", "Did you mean 'IFPIFSC'?"]),
        (BASE_CONFIG + "  - FSSC", ["line 4", "listed twice"]),
        (BASE_CONFIG + "  - {name: IFPIFSC, params: {lamda1: 2}}", ["params.lamda1", "'lambda1'?"]),
        (
            BASE_CONFIG + "  - {name: IFPIFSC, grid: {lambda1: [1, -1]}}",
            ["grid.lambda1", "at least 0"],
        ),
        (
            BASE_CONFIG + "  - {name: IFPIFSC, grid: {lambda1: 1}}",
            ["grid.lambda1", "list of values"],
        ),
        (BASE_CONFIG + "  - {name: RF, params: {n_estimators: many}}", ["line 4", "n_estimators"]),
        (BASE_CONFIG + "  - {name: LightGBM, params: {num_leafs: 3}}", ["line 4", "'num_leaves'?"]),
        (BASE_CONFIG + "  - {name: RF, steps: [standardise]}", ["steps[0]", "'standardize'?"]),
        (BASE_CONFIG + "  - sklearn.svm.SCV", ["line 4", "no class 'SCV'"]),
        (BASE_CONFIG + "  - nowhere.Thing", ["line 4", "No module named 'nowhere'"]),
        (BASE_CONFIG + "  - gone.py:Thing", ["line 4", "gone.py: No such file"]),
        (BASE_CONFIG + "  - broken.py:Thing", ["line 4", "SyntaxError", "broken.py, line 2"]),
        (BASE_CONFIG + "  - sklearn.decomposition.PCA", ["no `predict` method"]),
        (BASE_CONFIG + "focus: FSC", ["line 4, focus", "Did you mean 'FSSC'?"]),
        (BASE_CONFIG + "datasets: [zoo]", ["line 4", "'datasets' is given twice"]),
        (BASE_CONFIG + "\t- RF", ["line 4", "not tabs"]),
        (BASE_CONFIG.replace("wine", "wien"), ["line 1, datasets[0]", "Did you mean 'wine'?"]),
        (BASE_CONFIG.replace("wine", "gone.csv"), ["gone.csv: No such file"]),
        (BASE_CONFIG.replace("wine", "semeion"), ["None of the data sets is available"]),
        (
            BASE_CONFIG + "  - {name: k-NN, params: {n_neighbors: &a [*a]}}",
            ["line 4", "contains it"],
        ),
        (BASE_CONFIG + ALIASES, ["line 11", "limit of 1,000,000 values"]),
        (BASE_CONFIG + "title: " + "[" * 5000, ["not YAML"]),
        (BASE_CONFIG + "  - {name: RF, files: [gone/]}", ["classifiers[1].files", "no such file"]),
        (BASE_CONFIG + "  - {name: k-NN, grid: {p: {from: 1, to: 2.5}}}", ["grid.p", "`step`"]),
        (BASE_CONFIG + "  - {name: k-NN, grid: {p: {from: 1, to: 2, step: 1e-9}}}", ["the limit"]),
        (BASE_CONFIG + "  - {name: P, command: 'nowhere {train} {test} {out}'}", ["not installed"]),
        (BASE_CONFIG + "  - {name: P, command: 'cat {train} {test}'}", ["line 4", "has no {out}"]),
        (BASE_CONFIG + "  - {name: P, command: 'cat {train} {test} > {out}'}", ["no shell"]),
        (BASE_CONFIG + "  - {name: P, command: 'cat {train} {test} {out} {k}'}", ["{k} is not in"]),
        (BASE_CONFIG + "  - gone.m", ["line 4", "gone.m: No such file"]),
        (BASE_CONFIG + "against: [FURYA]", ["line 4, against[0]", "Did you mean 'FURIA'?"]),
        (
            BASE_CONFIG + "noise: {labels: [10]}",
            ["line 4, noise.labels[0]", "less than or equal to 1"],
        ),
        ("datasets: [wine]", ["classifiers: this key is required"]),
        ("", ["a config is a mapping"]),
    ],
)
def test_config_error_is_reported_with_location_before_any_write(capsys, text, expected):
    Path("broken.py").write_text("import os\nclass Thing(:\n")
    Path("mine.yaml").write_text(text)
    assert main(["run", "mine.yaml"]) == 2
    message = capsys.readouterr().err
    assert [part for part in expected if part not in message] == [], message
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["run", "papre"], "Did you mean 'paper'?"),
        (["run", "paper", "--datasets", "wine,sedes"], "Did you mean 'seeds'?"),
        (["run", "paper", "--jobs", "0"], "--jobs"),
        (["export", "nowhere", "splits"], "no finished run"),
    ],
)
def test_command_line_error_is_reported(capsys, arguments, expected):
    assert main(arguments) == 2
    assert expected in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_config_loads_in_any_encoding(encoding):
    text = (
        "title: Café\ndatasets: wine\nmetrics: acc\nclassifiers:\n- {name: SVM, params: {C: "
        "1e-3, class_weight: None}}\n"
    )
    Path("mine.yaml").write_text(text, encoding, newline="\r\n")
    config, _ = load_config("mine.yaml")
    assert (config.title, config.metric_names, config.datasets[0].name) == ("Café", ["Acc"], "wine")
    assert config.classifiers[0].params == {"C": 0.001, "class_weight": None}


def test_yes_and_no_are_strings_only_under_datasets():
    Path("mine.yaml").write_text(
        "datasets: [{path: d.csv, target: NO, drop: [ON], missing: [None], header: yes}]\n"
        "classifiers: [{name: RF, params: {bootstrap: no}}]"
    )
    config, _ = load_config("mine.yaml")
    entry = config.datasets[0]
    assert (entry.target, entry.drop, entry.missing, entry.header) == ("NO", ["ON"], ["None"], True)
    assert config.classifiers[0].params == {"bootstrap": False}


def test_missing_openmp_gives_install_instructions(capsys, monkeypatch):
    Path("site").mkdir()
    Path("site/lightgbm.py").write_text("raise OSError('Library not loaded: @rpath/libomp.dylib')")
    monkeypatch.syspath_prepend("site")
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    Path("mine.yaml").write_text(BASE_CONFIG + "  - LightGBM")
    assert main(["run", "mine.yaml"]) == 2
    assert "brew install libomp" in capsys.readouterr().err


def test_posthoc_choices_equal_those_of_stats():
    assert POSTHOCS == stats.POSTHOCS
