"""Lookup of a catalogue data set by the names that papers use for it."""

import re
from functools import cache

from fuzzybench.benchmarks.compare.vocabulary import split_words
from fuzzybench.benchmarks.data.sources.catalogue import CATALOGUE

# Aliases in addition to each data set's name and title. Ambiguous names, such as "breast cancer"
# and "thyroid", are excluded.
_ALIASES = {
    "automobile": "autos",
    "balance_scale": "balance",
    "banknote": "banknoteauthentication",
    "blood_transfusion": "blood transfusion",
    "breast_cancer_wisconsin_original": "wisconsin breastw wbc wbco breastcancerwisc",
    "bupa": "liver liverdisorders liverdisorder bupaliver",
    "contraceptive": "cmc contrac",
    "credit_approval": "crx credita",
    "german": "creditg germancredit",
    "haberman": "habermansurvival",
    "heart": "heartstat",
    "horse_colic": "colic horse",
    "ionosphere": "iono",
    "libras": "movementlibras",
    "mammographic": "mammographicmass mammographicmasses",
    "pima": "diabetes pimaindians pimadiabetes pimaindiansdiabetes",
    "seeds": "seed wheatseeds",
    "sonar": "connbenchsonarminesrocks connectionistbench",
    "spectf": "spectfheart",
    "teaching_assistant": "tae teaching",
    "vehicle": "vehiclesilhouettes",
    "voting": "vote votes housevotes housevotes84 congressionalvoting",
    "wdbc": "breastcancerwiscdiag wisconsindiagnostic",
}


def _normalize_name(name: str) -> str:
    return "".join(
        word for word in split_words(name) if word not in ("data", "set", "dataset", "statlog")
    )


@cache
def _build_alias_index() -> dict[str, str]:
    index = {_normalize_name(entry.title): name for name, entry in CATALOGUE.items()}
    index |= {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}
    return index | {_normalize_name(name): name for name in CATALOGUE}


def find_catalogue_name(published_name: str) -> str | None:
    """Return the catalogue name of the data set called `published_name`, if there is one."""
    return _build_alias_index().get(_normalize_name(published_name))


def is_dataset_name(name: str) -> bool:
    """Return whether `name` is in the catalogue, or is a numbered data set such as "set 3"."""
    is_numbered = re.fullmatch(r"(?i)(data ?set|data|set|ds?|task|problem)[\W_]*\d+", name)
    return bool(is_numbered or find_catalogue_name(name))
