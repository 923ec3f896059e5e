"""Time the rule learners against a random forest, and FARC-HD against ex-fuzzy, on one thread."""

import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits
from timing import print_row

from fuzzybench.benchmarks import load_catalogue
from fuzzybench.classifiers import FARCHD, FURIA, HTSK, ChiClassifier, FuzzyTreeClassifier

DATASETS = ("wine", "glass", "sonar", "ecoli", "seeds", "ionosphere", "wdbc", "yeast", "car")
N_FOLDS = 5


class TimedMethod(NamedTuple):
    """An estimator, and a function that returns its number of rules after fitting."""

    model: Any
    count_rules: Callable[[Any], float] = lambda model: model.fit_statistics()["Rules"]


def load_dataset(name: str) -> tuple[pd.DataFrame, Any, Any]:
    """Return a data set as a DataFrame, as a one-hot array for the baselines, and its labels."""
    data = load_catalogue(name)
    # The catalogue codes car's values as numbers, but the original programs were given categories.
    frame = pd.DataFrame(data.X).astype("category" if name == "car" else float)
    return frame, pd.get_dummies(frame).to_numpy(float), data.y_encoded


def evaluate_fold(method: TimedMethod, name: str, fold: int) -> tuple[float, float, float]:
    """Return the seconds to fit and predict, the percentage accuracy, and the number of rules."""
    frame, one_hot, y = load_dataset(name)
    X = frame if getattr(method.model, "takes_categories", False) else one_hot
    is_train = np.arange(len(y)) % N_FOLDS != fold
    X_train = X[is_train]
    X_test = X[~is_train]
    start_time = time.perf_counter()
    method.model.fit(X_train, y[is_train])
    predictions = method.model.predict(X_test)
    seconds = time.perf_counter() - start_time
    accuracy = 100 * float(np.mean(predictions == y[~is_train]))
    return seconds, accuracy, method.count_rules(method.model)


def time_rule_learners() -> None:
    """Print the means over the 45 folds. The methods alternate on each fold, after a warm-up."""
    learners = {
        "Chi": TimedMethod(ChiClassifier()),
        "FURIA": TimedMethod(FURIA(random_state=0)),
        "FARC-HD": TimedMethod(FARCHD(random_state=0)),
        "Fuzzy Tree": TimedMethod(FuzzyTreeClassifier()),
        "HTSK": TimedMethod(HTSK(random_state=0)),
    }
    methods = learners | {
        "forest": TimedMethod(RandomForestClassifier(random_state=0), lambda _: 0)
    }
    pairs = [(name, "forest") for name in learners]
    if find_spec("ex_fuzzy"):
        from ex_fuzzy.classifiers import FuzzyRulesClassifier

        methods["ex-fuzzy"] = TimedMethod(
            FuzzyRulesClassifier(random_state=0), lambda model: model.n_rules_
        )
        pairs.append(("FARC-HD", "ex-fuzzy"))
    with threadpool_limits(1):
        for method in methods.values():
            evaluate_fold(method, "glass", 0)
            evaluate_fold(method, "car", 0)
        results = [
            [evaluate_fold(method, name, fold) for method in methods.values()]
            for name in DATASETS
            for fold in range(N_FOLDS)
        ]
    seconds = {}
    labels = {}
    for name, (mean_seconds, accuracy, n_rules) in zip(
        methods, np.mean(results, axis=0), strict=True
    ):
        seconds[name] = mean_seconds
        rules_suffix = f", {n_rules:.3g} rules" if n_rules else ""
        labels[name] = f"{name} ({accuracy:.1f}%{rules_suffix})"
    for learner, baseline in pairs:
        label = f"{labels[learner]} against {labels[baseline]}"
        print_row(label, seconds[learner], seconds[baseline])
