"""Per-data-set preprocessing, from a parsed UCI file to features, `class` and `group`.

Each function takes the parsed frame and `as_published`, which selects the paper's preprocessing
instead of the clean one.
"""

from collections.abc import Callable

import pandas as pd

from fuzzybench.benchmarks.data.leakage.duplicates import merge_groups

type Preparation = Callable[[pd.DataFrame, bool], pd.DataFrame]


def keep_unmodified(frame: pd.DataFrame, as_published: bool) -> pd.DataFrame:
    """Return `frame` unmodified."""
    return frame


def impute_zeros_if_published(frame: pd.DataFrame, as_published: bool) -> pd.DataFrame:
    """Replace missing values with 0 if `as_published`."""
    return frame.fillna(0) if as_published else frame


def group_duplicate_rows(frame: pd.DataFrame, as_published: bool) -> pd.DataFrame:
    """Group rows with identical features, merging any subjects that share such a row."""
    feature_names = list(frame.columns.drop(["class", "group"], errors="ignore"))
    groupings = [frame.groupby(feature_names, dropna=False).ngroup().to_numpy()]
    if "group" in frame:
        groupings.append(pd.factorize(frame["group"])[0])
    return frame.assign(group=merge_groups(groupings))


def prepare_parkinsons(frame: pd.DataFrame, as_published: bool) -> pd.DataFrame:
    """Group the recordings by the subject prefix of their `name`."""
    return frame.drop(columns="name").assign(group=frame["name"].str.rpartition("_")[0])


def prepare_parkinson_acoustic(frame: pd.DataFrame, as_published: bool) -> pd.DataFrame:
    """Group by subject. If `as_published`, the recording number is a feature."""
    frame = frame.rename(columns={"ID": "group"})
    return frame if as_published else frame.drop(columns="Recording")


def prepare_hcv(frame: pd.DataFrame, as_published: bool) -> pd.DataFrame:
    """Encode `Sex`. If `as_published`, use its character code and drop incomplete rows."""
    if as_published:
        return frame.assign(Sex=frame["Sex"].map(ord)).dropna()
    return frame.assign(Sex=frame["Sex"] == "m")


def prepare_parkinson_speech(frame: pd.DataFrame, as_published: bool) -> pd.DataFrame:
    """Group by patient. If `as_published`, the patient's id is also a feature."""
    features = frame if as_published else frame.drop(columns="id")
    return pd.concat([features, frame["id"].rename("group")], axis=1)


def prepare_mice_protein(frame: pd.DataFrame, as_published: bool) -> pd.DataFrame:
    """Group by mouse. If `as_published`, three columns that leak the target are features."""
    leaking_columns = ["Genotype", "Treatment", "Behavior"]
    frame = frame.set_index("MouseID").copy()
    frame["group"] = [measurement_id.partition("_")[0] for measurement_id in frame.index]
    if not as_published:
        return frame.drop(columns=leaking_columns)
    frame = frame.drop(index=["3426_13", "3426_14", "3426_15"]).dropna(axis=1)
    return frame.assign(**{name: pd.factorize(frame[name])[0] for name in leaking_columns})


def prepare_semeion(frame: pd.DataFrame, as_published: bool) -> pd.DataFrame:
    """Decode the one-hot digit labels.

    If `as_published`, the target is the indicator of 9, and the other indicators are features.
    """
    if as_published:
        return frame
    digits = pd.Series(frame.iloc[:, 256:].to_numpy().argmax(axis=1), name="class")
    return pd.concat([frame.iloc[:, :256], digits], axis=1)


def prepare_car(frame: pd.DataFrame, as_published: bool) -> pd.DataFrame:
    """Encode each feature ordinally. The file lists the categories in their natural order."""
    return frame.assign(**{name: pd.factorize(frame[name])[0] + 1 for name in frame.columns[:-1]})
