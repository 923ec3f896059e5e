"""The supported file formats, and regression cases for the readers."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import sparse
from scipy.io import arff, savemat
from sklearn.datasets import dump_svmlight_file

from fuzzybench.benchmarks import UserError
from fuzzybench.benchmarks.data.readers import formats

DEFAULT_DESCRIPTION = "24 rows, 2 features, 2 classes, 0 missing values"
EXPECTED_DESCRIPTIONS = {
    "arff-inline-comment": DEFAULT_DESCRIPTION,
    "arff-space-separated": DEFAULT_DESCRIPTION,
    "arff-sparse": DEFAULT_DESCRIPTION,
    "copied-rows": "150 rows, 3 features, 2 classes, 0 missing values, 30 groups",
    "csv-multiline-cell": "24 rows, 2 features (1 text), 2 classes, 0 missing values",
    "gzip-tsv": DEFAULT_DESCRIPTION,
    "header-one-short": DEFAULT_DESCRIPTION,
    "id-column": DEFAULT_DESCRIPTION,
    "keel-partitions": "24 rows, 1 features, 2 classes, 0 missing values",
    "libsvm-dense": "24 rows, 3 features, 2 classes, 0 missing values",
    "libsvm-sparse": "24 rows, 3 features, 2 classes, 0 missing values",
    "mat-file": DEFAULT_DESCRIPTION,
    "repeated-patients": "120 rows, 3 features, 2 classes, 0 missing values, 20 groups",
    "yaml-words": "30 rows, 2 features, 2 classes, 2 missing values",
}
EXPECTED_ERRORS = {
    "label-first": r"several possible targets \(column 1, .*`target`",
    "mixed-code-column": "line 2, column 'ticket'.*`drop`",
    "stray-cell": "extends to CA1048576",
}


def load_case(load_entry, directory):
    entry = yaml.load((directory / "c.yaml").read_text(), yaml.BaseLoader)["datasets"][0]
    return load_entry(directory, **({"path": entry} if isinstance(entry, str) else entry))


@pytest.mark.parametrize("case", EXPECTED_DESCRIPTIONS)
def test_valid_fixture_has_expected_description(load_entry, fixtures, case):
    dataset = load_case(load_entry, fixtures / "files" / case)
    assert dataset.describe() == EXPECTED_DESCRIPTIONS[case]
    if case == "yaml-words":
        assert dataset.feature_names == ("age", "dose")
    if case == "keel-partitions":
        ((train, test),) = dataset.predefined_splits
        assert len(train) == 18
        assert dataset.X[test, 0].tolist() == [1.2, 2.42, 1.32, 4.53, 2.47, 5.54]


@pytest.mark.parametrize("case", EXPECTED_ERRORS)
def test_ambiguous_fixture_raises_error(load_entry, fixtures, case):
    with pytest.raises(UserError, match=EXPECTED_ERRORS[case]):
        load_case(load_entry, fixtures / "files" / case)


RNG = np.random.default_rng(0)
X = RNG.normal(size=(20, 3)).round(3) * (RNG.random((20, 3)) < 0.8)
Y = np.arange(20) % 2 + 1
FRAME = pd.DataFrame(X, columns=list("abc")).assign(**{"class": Y})
CSV = FRAME.to_csv(index=False).encode()


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("__MACOSX/._d.csv", "junk")
        archive.writestr("study/d.csv", CSV)


WRITERS = {
    "d.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV)),
    "d.CSV.BZ2": lambda path: path.write_bytes(bz2.compress(CSV)),
    "d.csv.xz": lambda path: path.write_bytes(lzma.compress(CSV)),
    "d.zip": write_zip,
    "printed.txt": lambda path: path.write_text(FRAME.to_string()),
    "from_zero.svm": lambda path: dump_svmlight_file(X, Y, str(path), comment="a note"),
    "from_one": lambda path: dump_svmlight_file(X, Y, str(path), zero_based=False),
    "row_of_labels.mat": lambda path: savemat(path, {"fea": X, "gnd": Y}),
    "transposed.mat": lambda path: savemat(path, {"X": X.T, "y": Y}),
    "sparse.mat": lambda path: savemat(path, {"X": sparse.csc_array(X), "y": Y}),
    "one_matrix.mat": lambda path: savemat(path, {"data": FRAME.to_numpy()}),
    "struct.mat": lambda path: savemat(
        path,
        {"s": {"X": X, "y": Y.astype(str).astype(object), "names": np.array(list("abc"), object)}},
    ),
    "shuffled_index.parquet": lambda path: FRAME.set_axis(RNG.permutation(99)[:20]).to_parquet(
        path
    ),
    "class_as_index.parquet": lambda path: FRAME.set_index("class").to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_file_written_by_other_library_round_trips(load_entry, name):
    WRITERS[name](Path(name))
    dataset = load_entry(path=name)
    np.testing.assert_array_equal(dataset.X, X)
    np.testing.assert_array_equal(dataset.y, Y)


def test_parquet_subject_index_becomes_groups(load_entry):
    FRAME.set_axis(pd.Index(np.arange(20) // 2, name="who")).to_parquet("d.parquet")
    dataset = load_entry(path="d.parquet", drop=1)
    assert dataset.feature_names == ("b", "c")
    assert dataset.groups.tolist() == list(np.arange(20) // 2)


def test_ambiguous_matlab_file_requires_sheet_and_target(load_entry):
    savemat("d.mat", {"X": X, "Z": X + 1, "y": Y, "site": np.arange(20) // 4})
    with pytest.raises(UserError, match=r"several matrices \(X, Z\). Select one with `sheet`"):
        load_entry(path="d.mat")
    with pytest.raises(UserError, match=r"several possible targets \(y and site\)"):
        load_entry(path="d.mat", sheet="Z")
    assert (
        load_entry(path="d.mat", sheet="Z", target="y", groups="site")
        .describe()
        .endswith("5 groups")
    )


ARFF_HEADER = """% a comment
@RELATION 'a % b'
@attribute\t'it\\'s size'\tNUMERIC % in cm
@attribute region {NA, 'far, east', "50%", '?', eu, EU}
@attribute class {up,down}
@data
"""


def test_arff_quoting_comments_and_sparse_rows_follow_weka(load_entry):
    rows = "1,NA,up\n2\t'far, east'\tdown % note\n?,\"50%\",up, {2}\n{1 '?', 2 down}\n{0 5}\n"
    Path("d.arff").write_text(ARFF_HEADER + rows + "6,?,down\n7,eu,up\n8,EU,up\n")
    dataset = load_entry(path="d.arff")
    assert dataset.feature_names == ("it's size", "region")
    np.testing.assert_array_equal(dataset.X[:, 0], [1, 2, np.nan, 0, 5, 6, 7, 8])
    regions = [
        None if np.isnan(code) else dataset.categories[1][int(code)] for code in dataset.X[:, 1]
    ]
    assert regions == ["NA", "far, east", "50%", "?", "NA", None, "eu", "EU"]


def test_arff_values_match_scipy(load_entry):
    rows = "".join(f"{a},{b},{c},k{y}\n" for (a, b, c), y in zip(X, Y, strict=True))
    attributes = "".join(f"@attribute {name} real\n" for name in "abc")
    Path("d.arff").write_text(f"@relation r\n{attributes}@attribute y {{k1,k2}}\n@data\n{rows}")
    np.testing.assert_array_equal(
        load_entry(path="d.arff").X, arff.loadarff("d.arff")[0][list("abc")].tolist()
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "d.arff",
            ARFF_HEADER + "1,NA,up\n2,NA,dwon\n",
            "line 8, column 'class': 'dwon' is not among",
        ),
        ("d.arff", ARFF_HEADER + "1,NA,up\n{3 1}\n", "line 8: there is no attribute 3"),
        ("d.arff", ARFF_HEADER + "1,NA,up\n1,NA\n", "line 8: found 2 cells where the table has 3"),
        ("d.svm", "1 1:2 2:3\n0 2:x\n", "not a readable LIBSVM file"),
        ("d.svm", "1 1:2\n0 2000000000:1\n", "over the limit of 100 million cells"),
        ("d.json", '[{"a": 1}]', "JSON files are not supported.*ARFF"),
        ("d.sav", "$FL2", "SPSS files are not supported"),
        ("d.bin", "\0\1\2\0\0\3\0", "not text.*The supported formats"),
        ("d.mat", "MATLAB 7.3 MAT-file", "-v7"),
        ("d.csv.gz", "a,b", "cannot be decompressed"),
        ("d.zip", "a,b", "cannot be decompressed"),
    ],
)
def test_invalid_file_error_names_cause(load_entry, name, content, message):
    Path(name).write_text(content)
    with pytest.raises(UserError, match=message):
        load_entry(path=name)


def test_decompressed_size_over_limit_is_rejected(load_entry, monkeypatch):
    monkeypatch.setattr(formats, "MAX_FILE_BYTES", len(CSV) - 1)
    for name in ("d.csv.gz", "d.zip"):
        WRITERS[name](Path(name))
        with pytest.raises(UserError, match="decompressed size is over the limit"):
            load_entry(path=name)
