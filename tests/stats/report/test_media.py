"""The report renders correctly in print, on a phone, and in a LaTeX document."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fuzzybench.stats import Section, Study, Table, build_report

NAMES = [
    "SVM_rbf & <b>50%</b>",
    "[λ] #1 ~ ^",
    "*Memiş",
    "模型 ≈ é",
    "A Classifier With a Forty-Character Name",
    *(f"m{index}" for index in range(17)),
]
DATASETS = ["a_data_set_with_a_name_of_forty_letters_", *(f"set{index}" for index in range(59))]
# All scores are distinct.
SCORES = pd.DataFrame(
    10 + np.random.default_rng(0).permutation(60 * 22).reshape(60, 22) / 20, DATASETS, NAMES
)
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
PHONE_PAGE_TEMPLATE = """<iframe width="360" height="700" srcdoc="{}"></iframe><script>
onload = async () => {{
  const frame = frames[0];
  const page = frame.document;
  const isVisible = element => element.offsetParent !== null;
  const getCaptions = () => [...page.querySelectorAll("[data-metric] summary")].filter(isVisible)
    .map(element => element.textContent);
  const result = {{width: page.documentElement.scrollWidth, captionsBefore: getCaptions()}};
  page.querySelector("#metric1").click();
  result.captionsAfter = getCaptions();
  result.figures = [...page.images].filter(isVisible).map(image => image.alt);
  const table = [...page.querySelectorAll("table.focus")].find(isVisible);
  result.firstValueRight = table.tBodies[0].rows[0].cells[1].getBoundingClientRect().right;
  frame.navigator.clipboard.writeText = async text => result.copiedText = text;
  table.closest(".table").querySelector(".copy").click();
  document.body.textContent = "RESULT" + JSON.stringify(result);
}};</script>"""


@pytest.fixture(scope="module")
def files():
    accuracy = Study.from_scores(SCORES, "Acc", SCORES / 9).summary
    recall = Study.from_scores(SCORES + 0.01, "Rec").summary
    long_rows = [[f"cell{index}", "a long reason " * 9] for index in range(100)]
    wrapped_table = Table("Reasons", ["Cell", "Why"], long_rows)
    study = Study(
        pd.concat([accuracy, recall]),
        focus="m3",
        protocol="We used 10 × 5 folds, λ_1 ≤ 5 & 50% of the rows of 葡萄酒.",
        sections=[Section("More", tables=[wrapped_table])],
    )
    return build_report(study).files


def run_chromium(*arguments):
    flags = [
        "headless",
        "disable-gpu",
        "disable-quic",
        "no-first-run",
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
    ]
    if is_root():
        flags.append("no-sandbox")
    command = [CHROMIUM, *(f"--{flag}" for flag in flags), f"--user-data-dir={Path.cwd() / 'user'}"]
    return subprocess.run(
        [*command, *arguments], capture_output=True, check=True, timeout=180
    ).stdout


def is_root():
    return hasattr(os, "geteuid") and os.geteuid() == 0


@pytest.mark.skipif(not (CHROMIUM and shutil.which("pdftotext")), reason="needs chromium, poppler")
def test_page_prints_every_cell_and_fits_phone_screen(files):
    page = files["report.html"].decode()
    Path("a4.html").write_text(page + "<style>@page { size: A4 }</style>", encoding="utf-8")
    run_chromium("--print-to-pdf=a4.pdf", Path("a4.html").absolute().as_uri())
    pdf_text = subprocess.check_output(["pdftotext", "-layout", "a4.pdf", "-"]).decode()
    assert set(re.findall(r"\d+\.\d\d ± \d+\.\d\d", pdf_text)) >= {
        f"{score:.2f} ± {score / 9:.2f}" for score in SCORES.to_numpy().ravel()
    }
    # The metric that is not selected on screen, and a table that is collapsed.
    assert set(pdf_text.split()) >= {f"{score + 0.01:.2f}" for score in SCORES.to_numpy().ravel()}
    assert "Iman" in pdf_text
    score_pages = [text for text in pdf_text.split("\f") if re.search(r"set\d+ +\d", text)]
    assert len(score_pages) > 10
    for text in score_pages:
        above_first_row = re.split(r"set\d+ +\d", text)[0]
        assert "Data set" in above_first_row
        assert re.search(r"\b(Acc|Rec)\b", above_first_row)
    # This table fits the width of the page, so it is printed with its sortable headings.
    reason_pages = [text for text in pdf_text.split("\f") if re.search(r"cell\d", text)]
    assert len(reason_pages) > 1
    assert all(re.search(r"Reasons\s+Cell +Why", text) for text in reason_pages)

    Path("phone.html").write_text(
        '<meta charset="utf-8">' + PHONE_PAGE_TEMPLATE.format(html.escape(page)), encoding="utf-8"
    )
    dom = run_chromium("--dump-dom", Path("phone.html").absolute().as_uri()).decode()
    result = json.loads(html.unescape(re.search(r"<body>RESULT(.*)</body>", dom)[1]))
    assert max(result["width"], result["firstValueRight"]) <= 360
    assert {"Acc" in caption for caption in result["captionsBefore"]} == {True}
    assert {"Rec" in caption for caption in result["captionsAfter"]} == {True}
    assert result["figures"] == ["Rec: mean rank of each classifier", "Rec on every data set"]
    assert result["copiedText"] == files["tables/all_rec.tex"].decode()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_without_overflow_in_one_and_two_columns(files):
    for name, content in files.items():
        if name.endswith(".tex"):
            Path(Path(name).name).write_bytes(content)
    document = Path("all-tables.tex").read_text()
    document = document.replace(
        r"\end{document}", r"\sloppy\input{methods}\ref{tab:all_acc}\end{document}"
    )
    default_margins = re.sub(r".*geometry.*", "", document)
    two_columns = default_margins.replace("{article}", "[twocolumn]{article}")
    for source in (document, default_margins, two_columns):
        Path("paper.tex").write_text(source)
        command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "-halt-on-error", "paper"]
        process = subprocess.run(command, capture_output=True, text=True, errors="replace")
        assert process.returncode == 0, process.stdout[-1000:]
        assert not re.findall("Overfull.*|Float too large.*|multiply.defined", process.stdout)
    assert "undefined" not in process.stdout
