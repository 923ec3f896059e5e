"""The splits of each cross-validation scheme."""

import numpy as np
import pytest
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
)

from fuzzybench.benchmarks import UserError, load_catalogue
from fuzzybench.benchmarks.config.schema import CVConfig
from fuzzybench.benchmarks.data.dataset import Dataset
from fuzzybench.benchmarks.protocol.splits import make_splits


def make_dataset(y, groups=None):
    class_names = tuple(map(str, np.unique(y)))
    return Dataset("d", np.zeros((len(y), 1)), y, class_names, ("x",), "", groups=groups)


@pytest.mark.filterwarnings("ignore:The least populated")
def test_folds_equal_sklearn_and_keep_rare_classes():
    y = load_catalogue("ecoli").y
    expected = RepeatedStratifiedKFold(n_splits=5, n_repeats=10, random_state=0).split(y, y)
    assert [split.test.tolist() for split in make_splits(CVConfig(), make_dataset(y))] == [
        test.tolist() for _, test in expected
    ]


@pytest.mark.parametrize("scheme", ["kfold", "holdout", "leave_one_out"])
def test_no_group_is_in_both_train_and_test(scheme):
    data = load_catalogue("teaching_assistant")
    for split in make_splits(CVConfig(scheme=scheme), data):
        assert not set(data.groups[split.test]) & set(data.groups[split.train])


def test_grouped_repeats_differ_and_are_stratified():
    groups = np.repeat(np.arange(20), np.arange(20) + 13)
    splits = make_splits(CVConfig(), data := make_dataset(groups % 2, groups))
    assert len({split.fingerprint for split in splits}) >= 48
    for split in splits:
        assert 0.14 < split.test_fraction < 0.26
        assert 0.35 < data.y[split.test].mean() < 0.65


def test_splitter_that_splits_groups_is_rejected():
    data = load_catalogue("teaching_assistant")
    splits = make_splits(CVConfig(splitter=GroupKFold(4)), data)
    expected = GroupKFold(4).split(data.X, data.y, data.groups)
    assert [(item.train.tolist(), item.test.tolist()) for item in splits] == [
        (train.tolist(), test.tolist()) for train, test in expected
    ]
    with pytest.raises(UserError, match="splits its groups"):
        make_splits(CVConfig(splitter=KFold()), data)


def test_holdout_is_stratified_with_singleton_class():
    y = np.repeat([0, 1, 2], [70, 29, 1])
    splits = make_splits(CVConfig(scheme="holdout"), make_dataset(y))
    assert len({split.test.tobytes() for split in splits}) == 10
    for split in splits:
        assert np.abs(np.bincount(y[split.test], minlength=3) - [21, 8.7, 0.3]).max() < 1
