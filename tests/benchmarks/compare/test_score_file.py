from pathlib import Path

import numpy as np
import pytest

from fuzzybench.benchmarks import UserError
from fuzzybench.benchmarks.compare.cell_parser import parse_cell
from fuzzybench.benchmarks.compare.checks import check_labels
from fuzzybench.benchmarks.compare.dataset_names import find_catalogue_name
from fuzzybench.benchmarks.compare.latex_syntax import convert_latex_to_text
from fuzzybench.benchmarks.compare.readers import read_published_scores
from fuzzybench.benchmarks.compare.score_file import read_scores
from fuzzybench.benchmarks.compare.vocabulary import (
    MetricInfo,
    infer_metric_from_caption,
    infer_metric_info,
)
from fuzzybench.stats.audit.claims import SummaryKind

WIDE_CSV = "dataset,A,B,C\nwine,94.5,90.25,80\nzoo,88.5,91.5,70.5\niris,97.5,96.5,60.5\n"
SCORES = [94.5, 90.25, 80, 88.5, 91.5, 70.5, 97.5, 96.5, 60.5]
EXPECTED_CELLS = [
    (("wine", "zoo", "iris")[index // 3], "ABC"[index % 3], mean)
    for index, mean in enumerate(SCORES)
]
TRANSPOSED_ROWS = "A,94.5,88.5,97.5\nB,90.25,91.5,96.5\nC,80,70.5,60.5\n"


def format_long(header, template):
    return header + "\n" + "".join(template.format(*cell) + "\n" for cell in EXPECTED_CELLS)


def format_wide(header, template, label="{}"):
    rows = [line.split(",") for line in WIDE_CSV.splitlines()[1:]]
    lines = [",".join([label.format(name), *map(template.format, cells)]) for name, *cells in rows]
    return "\n".join([header, *lines, ""])


def format_latex(text, column_specification="lrrr"):
    rows = text.strip().replace(",", " & ").replace("\n", " \\\\\n")
    return f"\\begin{{tabular}}{{{column_specification}}}\n{rows}\n\\end{{tabular}}\n"


def read_content(content, **options):
    if "\\begin" in content:
        path = Path("scores.tex")
    elif "|" in content:
        path = Path("scores.md")
    else:
        path = Path("s.csv")
    path.write_text(content, encoding="utf-8")
    return read_scores(path, **options)


def get_cells(score_file, metric=None):
    scores = score_file.scores[score_file.scores["metric"] == (metric or score_file.metrics[0])]
    return set(scores[["dataset", "classifier", "mean"]].itertuples(index=False, name=None))


TABLE_VARIANTS = {
    "wide": WIDE_CSV,
    "long": format_long("Data set,Method,Score", "{},{},{}"),
    "long with other names": format_long("clf_name,Task,f1", "{1},{0},{2}"),
    "long with unknown names": format_long("where,who,f1", "{},{},{}"),
    "long with a comment": format_long("dataset,model,accuracy,comment", "{0},{1},{2},ran on {0}"),
    "names last": "A,B,C,Dataset\n94.5,90.25,80,wine\n88.5,91.5,70.5,zoo\n97.5,96.5,60.5,iris\n",
    "no corner": WIDE_CSV.replace("dataset", ""),
    "corner names the columns": WIDE_CSV.replace("dataset", "Method"),
    "decimal commas": WIDE_CSV.replace(",", ";").replace(".", ","),
    "deviations": WIDE_CSV.replace("5,", "5 ± 1.83,"),
    "bracketed deviations": WIDE_CSV.replace("5,", "5 (1.83),"),
    "full-width brackets": WIDE_CSV.replace("5,", "5（1.83）,"),
    "units": WIDE_CSV.replace("\nwine", "\n,%,%,%\nwine"),
    "a row of dashes": WIDE_CSV.replace("\nwine", "\n,-,-,-\nwine"),
    "percent": WIDE_CSV.replace("5,", "5%,"),
    "stars": WIDE_CSV.replace("94.5", "**94.5**").replace("88.5", "88.5**"),
    "marks": WIDE_CSV.replace("94.5", "94.5 •").replace("88.5", "88.5(+)").replace("80", "80†"),
    "title and mean": "Table 2. Accuracy\n\n" + WIDE_CSV + "Average,93.5,92.75,70.3\n",
    "transposed": "Method,wine,zoo,iris\n" + TRANSPOSED_ROWS,
    "transposed, no corner": ",wine,zoo,iris\n" + TRANSPOSED_ROWS,
    "metadata columns": format_wide("Data set,#Features,Type,A,B,C", "{}", "{},12,real"),
    "sd columns": format_wide("dataset,A,A_std,B,B_std,C,C_std", "{},1.5"),
    "two header rows": format_wide(",A,A,B,B,C,C\ndataset,mean,sd,mean,sd,mean,sd", "{},1.5"),
    "merged headings": format_wide("Data set,A,,B,,C,\n,Acc,Time,Acc,Time,Acc,Time", "{},1.5"),
    "merged headings alone": format_wide(
        ",A,,B,,C,\nData set,Acc,Time,Acc,Time,Acc,Time", "{},1.5"
    ),
    "metrics above": format_wide(",Acc,,,,,\ndataset,A,SD,B,SD,C,SD", "{},1.5"),
    "markdown": "|dataset|A|B|C|\n|-|-:|-|:-:|\n" + WIDE_CSV.partition("\n")[2].replace(",", "|"),
    "latex": format_latex(WIDE_CSV),
    "latex, math columns": format_latex(WIDE_CSV, ">{\\itshape}l*{3}{>{$}r<{$}}"),
    "latex, groups": format_latex(",\\multicolumn{2}{c}{Baselines},Ours\n" + WIDE_CSV),
    "latex, as Weka writes": format_latex(
        format_wide("Dataset,\\multicolumn{3}{c}{A},\\multicolumn{3}{c}{B},C,,", "{},$\\pm$,1.5")
    ),
    "latex, joined columns": format_latex(
        format_wide("Dataset,\\multicolumn{2}{c}{A},\\multicolumn{2}{c}{B},C,", "{},1.5"),
        "l*{3}{r@{$\\pm$}l}",
    ),
    "latex, ranks apart": format_latex(
        format_wide("Data,\\multicolumn{2}{c}{A},\\multicolumn{2}{c}{B},C,", "{},(2)")
        + "avg rank,,2,,2,,2"
    ),
    "latex, sd below": format_latex(WIDE_CSV.replace("\nzoo", "\n,(1.5),(1.5),(1.5)\nzoo")),
    "latex, sections": format_latex(
        WIDE_CSV.replace("\nzoo", "\n\\multicolumn{4}{c}{Small sets}\nzoo")
    ),
    "latex, multirow": format_latex(
        format_long("Data set,Method,Acc", "{},{},{}")
        .replace("wine,A", "\\multirow{3}{*}{wine},A")
        .replace("wine,", ",")
        .replace("iris,C", "\\multirow{-3}{*}{iris},C")
        .replace("iris,", ",")
    ),
}


@pytest.mark.parametrize("variant", TABLE_VARIANTS)
def test_table_variant_gives_expected_cells(variant):
    assert get_cells(read_content(TABLE_VARIANTS[variant])) == set(EXPECTED_CELLS)


@pytest.mark.parametrize(
    "variant",
    ["sd columns", "two header rows", "latex, as Weka writes", "latex, joined columns"],
)
def test_standard_deviations_are_retained(variant):
    assert read_content(TABLE_VARIANTS[variant]).scores["sd"].tolist() == [1.5] * 9


def test_transpose_option_swaps_axes():
    assert get_cells(read_content(",x,y,z\n" + TRANSPOSED_ROWS, transpose=True)) >= {
        ("x", "B", 90.25)
    }


@pytest.mark.parametrize(
    ("text", "value", "sd", "bold"),
    [
        (r"$\mathbf{94.5}\pm0.3^{\dagger}$", "94.5", "0.3", True),
        (r"94.5 $\pm$ \textbf{0.3}", "94.5", "0.3", False),
        (r"{\bf .763}\textsuperscript{12}", ".763", "", True),
        (r"$94.5^2$", "94.5", "", False),
        (r"\textcolor{red}{94{,}5}\,\%", "94,5", "", False),
        (r"\phantom{0}4.5{\tiny$\pm$0.3}$\downarrow$", "4.5", "0.3", False),
        (r"$1.2\times10^{-3}$", "1.2e-3", "", False),
        (r"$-$0.12 (0.3) (2)", "-0.12", "0.3", False),
        ("---", "", "", False),
    ],
)
def test_latex_cell_is_parsed(text, value, sd, bold):
    cell = parse_cell(convert_latex_to_text(text))
    assert (cell.value, cell.sd, cell.is_bold, cell.is_valid) == (value, sd, bold, True)


def test_manuscript_tables_are_selected_by_size_number_and_label(fixtures):
    path = fixtures / "scores" / "manuscript.tex"
    score_file = read_scores(path)
    assert score_file.metrics == ["Acc.", "Time (s)"]
    assert score_file.published_tables["Acc."].scores.to_dict("list") == {
        "SVM": [95.33, 98.31, 77.21, 84.13],
        "C4.5": [94.67, 92.13, 74.09, 73.56],
        "FS-kNN": [96.67, 97.75, 76.95, 87.02],
    }
    assert score_file.published_tables["Acc."].bold.sum().tolist() == [1, 0, 3]
    assert "--table: 3 (Error rates with noise)" in score_file.notes[0]
    for name in ("3", "tab:error"):
        assert ("Pima", "Memiş's", 22.8) in get_cells(read_scores(path, table=name))
    with pytest.raises(UserError, match=r"no table '7'\. The choices are 1 \(The data sets\), 2"):
        read_scores(path, table="7")


def test_runs_are_detected_in_every_layout():
    seeded_runs = format_long("dataset,method,seed,acc", "{0},{1},1,{2}\n{0},{1},2,50")
    for content in (
        seeded_runs,
        format_long("dataset,method,acc", "{0},{1},{2}\n{0},{1},50"),
        format_long("dataset,method,run 1,run 2", "{},{},{},50"),
    ):
        score_file = read_content(content)
        assert score_file.has_folds
        assert score_file.scores[score_file.metrics[0]].tolist()[:4] == [94.5, 50, 90.25, 50]


def test_fold_rows_are_not_read_as_datasets():
    score_file = read_content(
        ",A,B\nFold 1,90.5,80.5\nFold 2,91.5,82.5\nFold 3,95.5,81.5\nMean,92.5,81.5\n"
    )
    assert score_file.scores["dataset"].nunique() == 1
    assert score_file.scores["fold"].nunique() == 3
    assert score_file.published_tables["Score"].summaries[0].kind is SummaryKind.MEAN


def test_parameter_values_are_not_averaged_as_runs():
    score_file = read_content(format_long("dataset,method,k,acc", "{0},{1},3,{2}\n{0},{1},5,50"))
    assert score_file.metrics == ["acc (k 3)", "acc (k 5)"]
    assert get_cells(score_file) == set(EXPECTED_CELLS)


def test_training_and_test_scores_are_not_averaged_as_runs():
    score_file = read_content(
        format_long("dataset,method,split,acc", "{0},{1},train,99\n{0},{1},test,{2}")
    )
    assert get_cells(score_file, "test acc") == set(EXPECTED_CELLS)
    with pytest.raises(UserError, match="a duplicate row for wine, A"):
        read_content(
            format_long("dataset,method,protocol,acc", "{0},{1},holdout,99\n{0},{1},CV,{2}")
        )


def test_only_lowest_noise_level_is_read():
    score_file = read_content(
        format_long("dataset,classifier,noise,Acc", "{0},{1},0.1,50\n{0},{1},0,{2}")
    )
    assert get_cells(score_file) == set(EXPECTED_CELLS)
    assert "only the lowest (0)" in score_file.notes[0]


def make_random_scores(rng, n_datasets=12, n_methods=4):
    return (rng.uniform(60, 90, (n_datasets, 1)) + rng.normal(0, 3, (n_datasets, n_methods))).round(
        2
    )


def format_csv(values, *extra_rows):
    rows = [(f"set{index}", row) for index, row in enumerate(values)] + list(extra_rows)
    lines = [",".join([name, *(f"{value:.2f}" for value in row)]) for name, row in rows]
    return "\n".join(["dataset," + ",".join("ABCDEFG"[: values.shape[1]]), *lines, ""])


def list_doubtful_labels(content):
    score_file = read_content(content)
    findings = check_labels(score_file, {"Score": MetricInfo(lower_is_better=False)})
    return [finding.subject for finding in findings]


def test_summary_rows_are_detected_by_value():
    values = make_random_scores(np.random.default_rng(0))
    ranks = (-values).argsort().argsort() + 1
    rows = {
        "Keskiarvo": values.mean(axis=0) + np.array([0, 0, 0.5, 0]),
        "Keskiluku": np.median(values, axis=0),
        "Sija": ranks.mean(axis=0),
        "Voitot": (ranks == 1).sum(axis=0),
        "Hajonta": values.std(axis=0),
    }
    content = format_csv(values, *rows.items())
    assert list_doubtful_labels(content) == list(rows)
    assert len(read_content(content, drop=list(rows)).published_tables["Score"].scores) == 12


@pytest.mark.parametrize("name", ["Ortalama", "平均排名", "Среднее", "Avg. Acc. (%)", "p-value"])
def test_summary_row_with_wrong_values_is_detected_by_name(name):
    score_file = read_content(
        format_csv(make_random_scores(np.random.default_rng(1)), (name, [70, 71, 72, 73]))
    )
    assert score_file.scores["dataset"].nunique() == 12


def test_summary_like_names_are_retained():
    score_file = read_content(
        "dataset,Max,Mean,Vote,Average\nSD,1.5,2.5,3.5,2.5\nIRI,3.5,2.5,1.5,2.5\nWIN,1.1,2,3,2\n"
    )
    assert score_file.published_tables["Score"].scores.shape == (3, 3)


def test_small_or_discrete_scores_are_not_detected_as_summaries():
    rng = np.random.default_rng(3)
    for index in range(10):
        values = make_random_scores(rng, n_methods=3)
        values = ((100 - values) / 8).round(1) if index % 2 else (values * 0.3).round() / 0.3
        named = zip(["ba", "ce", "di", "fo", "gu", "ha"], values[6:], strict=True)
        content = format_csv(values[:6], *named)
        assert read_content(content).scores["dataset"].nunique() == 12
        assert list_doubtful_labels(content) == []


def test_datasets_with_summary_words_are_not_detected_as_summaries():
    rng = np.random.default_rng(2)
    for name in ["Social media", "mediamill", "Total knee", "MSLR rank", "last", "P"]:
        values = make_random_scores(rng, n_methods=rng.integers(2, 6))
        assert (
            read_content(format_csv(values[1:], (name, values[0]))).scores["dataset"].nunique()
            == 12
        )


@pytest.mark.parametrize(
    ("lower_is_better", "names"),
    [
        (True, "Brier|Conditions|n_rules|#R|Error (%)|train_seconds|RMSE|log_loss|Foo ↓|Avg. rank"),
        (False, "Acc|accuracy_percent|F1-score|G-mean|neg_log_loss|AUC (time split)|Error ↑"),
        (None, "Score|Foo"),
    ],
)
def test_direction_is_inferred_from_metric_name(lower_is_better, names):
    assert {infer_metric_info(name).lower_is_better for name in names.split("|")} == {
        lower_is_better
    }


@pytest.mark.parametrize(
    ("caption", "lower_is_better"),
    [
        ("Test error of the rule learners", True),
        ("Running times in seconds", True),
        ("Results (mean ± standard error) of ten times 10-fold CV on time series", None),
        ("Accuracy and training time", None),
        ("Foo scores; lower is better", True),
        ("Balanced accuracy and rank", False),
    ],
)
def test_direction_is_inferred_from_caption(caption, lower_is_better):
    assert infer_metric_from_caption(caption).lower_is_better is lower_is_better


def test_published_scores_are_read_and_validated():
    path = Path("published.csv")
    path.write_text("Table;dataset;classifier;metric;published\n2;zoo;A;Acc;97,63\n2;zoo;B;Acc;\n")
    published = read_published_scores(path)
    assert published.iloc[0].tolist() == ["2", "zoo", "A", "Acc", 97.63]
    assert np.isnan(published["published"].iloc[1])
    path.write_text(path.read_text().replace("B;Acc;", "B;Acc;high"))
    with pytest.raises(UserError, match="line 3, column 'published': 'high'"):
        read_published_scores(path)


def test_dataset_aliases_resolve_to_catalogue_names():
    names = ["Pima Indians", "heart-statlog", "Statlog (German Credit)", "Tic-Tac-Toe", "ecoli-1"]
    assert list(map(find_catalogue_name, names)) == [
        "pima",
        "heart",
        "german",
        "tic_tac_toe",
        "ecoli1",
    ]
    assert find_catalogue_name("Breast cancer") is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WIDE_CSV.replace("91.5", "failed"), "line 3, column 'B': 'failed' is not a number"),
        (
            format_latex(WIDE_CSV.replace("91.5", "91.5/3")),
            "line 4, column 'B': '91.5/3' is not a number",
        ),
        (WIDE_CSV.replace("zoo", "wine"), "line 3.*a duplicate row for wine"),
        (WIDE_CSV.replace("zoo", ""), "line 3, column 'dataset': the cell is empty"),
        ("A,B\n90.5,80\n70,60\n", "line 2, column 'A': expected the data set names"),
        (WIDE_CSV.replace("B", "A"), "two columns are named 'A'"),
        (WIDE_CSV.replace("B", ""), "column 3 has no name"),
        (WIDE_CSV.partition("\n")[2], "expected the method names"),
        (
            WIDE_CSV.replace("94.5", "94.5%").replace("91.5", "0.915"),
            "line 3, column 'B'.*a fraction",
        ),
        (WIDE_CSV.replace("91.5", '"91,5"'), "line 3, column 'B'.*decimal mark"),
        (WIDE_CSV.replace("A,B,C", "Acc,AUC,Brier"), "found no methods"),
        (format_latex(WIDE_CSV).replace("\\end{tabular}", ""), "line 1: this table.*never closed"),
        ("\\begin{document}\\input{results}\\end{document}", "found no table"),
        ("\\def\\a{\\a\\a}" + format_latex(WIDE_CSV.replace("91.5", "x\\a")), "line 4, column 'B'"),
    ],
)
def test_invalid_table_error_names_location_and_cause(content, message):
    with pytest.raises(UserError, match=message):
        read_content(content)
