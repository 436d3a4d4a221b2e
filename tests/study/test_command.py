import base64
import json

import pytest
from lxml import etree, html

from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.study.evaluation import PAPER_DESCRIPTORS, evaluate
from emberwatch.study.protocol import Protocol
from emberwatch.study.report import render_report
from tests.study.pictures import warm_and_cool

DEFAULT = str(Descriptor.parse(DEFAULT_DESCRIPTOR))


@pytest.fixture
def folder(tmp_path):
    return warm_and_cool(tmp_path / "set")


def records(process):
    assert process.returncode == 0, process.stderr
    return {r["descriptor"]: r for r in map(json.loads, process.stdout.splitlines())}


def test_the_whole_evaluation_and_its_report(emberwatch, folder, tmp_path):
    process = emberwatch("evaluate", folder, "--json", "--report", tmp_path / "report.html")
    found = records(process)
    assert set(found) == {*PAPER_DESCRIPTORS, DEFAULT}
    assert found["CS/JF"]["f_measure"] == found["CS/JF"]["auc"] == 1
    assert found["TB/CB"]["f_measure"] < 0.9
    assert "Extracting features" in process.stderr
    assert "Warning" not in process.stderr
    page = html.parse(tmp_path / "report.html").getroot()
    for table, key in [
        ("tally", "f_measure"),
        ("trained_on_one_fold", "f_measure_trained_on_one_fold"),
    ]:
        cells = [float(cell.text) for cell in page.xpath(f"//table[@id='{table}']//td")]
        assert cells[:36] == pytest.approx([found[d][key] for d in PAPER_DESCRIPTORS], abs=6e-4)
    assert page.xpath("//table[@id='rivals']/tr[1]/th/text()")[1:] == [
        "IB1", "Naive Bayes", "Decision tree", "Random forest",
    ]  # fmt: skip
    sources = page.xpath("//@src | //@href")
    assert len(sources) >= 2 + 6 + 2
    for source in sources:
        svg = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert etree.fromstring(svg).tag.endswith("svg")


def test_only_the_descriptors_asked_for_are_printed_but_the_report_adds_the_default(
    emberwatch, folder, tmp_path
):
    asked = ["0.5*CL/EU + 0.5*EH/CB", "CT/CA"]
    options = [word for text in asked for word in ("--descriptor", text)]
    report = tmp_path / "report.html"
    assert (
        list(records(emberwatch("evaluate", folder, *options, "--json", "--report", report)))
        == asked
    )
    assert set(html.parse(report).xpath("//th/code/text()")) == {*asked, DEFAULT}


def test_the_table_ranks_the_best_first(emberwatch, folder):
    (folder / "none" / "empty.jpg").touch()
    options = ["--descriptor", "EH/CH", "--descriptor", "cs/cb", "--positive", "None", "--folds", 4]
    process = emberwatch("evaluate", folder, *options)
    summary, _, _, best, worst = process.stdout.splitlines()
    assert summary == "12 none and 12 other pictures, of 24 scenes, in 4 folds"
    assert best.split() == ["1.000", "1.000", "1.000", "1.000", "CS/CB"]
    assert worst.endswith("EH/CH")
    assert "empty.jpg: the file is empty" in process.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["missing"], "cannot read the folder missing"),
        (["set", "--report", "missing/report.html"], "a folder that exists"),
    ],
)
def test_mistakes_are_named_before_any_work(emberwatch, folder, arguments, said):
    process = emberwatch("evaluate", *arguments, cwd=folder.parent)
    assert (process.returncode, process.stdout) == (2, "")
    assert said in process.stderr
    assert len(process.stderr.splitlines()) == 1


def test_names_stay_text_in_the_report(folder):
    label = "R&amp;D {{ 7 }} $x$ 火"
    (folder / "fire").rename(folder / label)
    (folder / "none" / "&lt;b&gt;.jpg").touch()
    evaluation = evaluate(folder, "CS/JF + SC/CB", Protocol(label, folds=2))
    page = html.fromstring(render_report(evaluation))
    assert label.casefold() in page.findtext(".//h1")
    assert "&lt;b&gt;.jpg" in page.findtext(".//li")
