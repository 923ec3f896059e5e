"""The baseline for whole runs: scikit-learn's `cross_validate` on the same folds.

The models have the settings of paper.yaml, so that both sides do the same work.
"""

import sys
import warnings
from typing import Any

from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import make_scorer, precision_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fuzzybench.benchmarks import load_catalogue
from fuzzybench.benchmarks.data.sources.suites import SUITES

MODELS = {
    "SVM": SVC(kernel="linear", max_iter=1_000_000),
    "DT": DecisionTreeClassifier(min_samples_split=10),
    "RF": RandomForestClassifier(),
    "AdaBoost": AdaBoostClassifier(
        DecisionTreeClassifier(max_leaf_nodes=11, max_features=32), n_estimators=100
    ),
    "GaussianNB": GaussianNB(),
    "KNeighborsClassifier": KNeighborsClassifier(),
    "RidgeClassifier": RidgeClassifier(),
}
SCORERS = {name: name for name in ("accuracy", "recall_macro", "f1_macro", "f1_micro")} | {
    "precision": make_scorer(precision_score, average="macro", zero_division=0)
}


def make_model(name: str, dataset: str) -> Any:
    """Return the estimator that paper.yaml uses for the method `name` on `dataset`."""
    if name == "BT":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(num_leaves=11, min_child_samples=5, max_bin=63, verbose=-1, n_jobs=1)
    if (name, dataset) == ("SVM", "parkinson_speech"):
        return make_pipeline(StandardScaler(), MODELS[name])
    return MODELS[name]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=int(sys.argv[1]), random_state=0)
    for dataset in SUITES["paper"]:
        data = load_catalogue(dataset, as_published=True)
        for name in sys.argv[2:]:
            cross_validate(
                make_model(name, dataset), data.X, data.y, cv=folds, scoring=SCORERS, n_jobs=2
            )
