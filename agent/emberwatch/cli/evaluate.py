"""`emberwatch evaluate`: which descriptor suits a folder of labelled pictures."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emberwatch.cli.output import JsonFlag, print_json, printable
from emberwatch.cli.progress import stage_progress
from emberwatch.cli.table import print_table
from emberwatch.errors import EmberwatchError

if TYPE_CHECKING:
    from emberwatch.study.evaluation import Evaluation

app = typer.Typer()


@app.command()
def evaluate(
    folder: Annotated[Path, typer.Argument(help="Has one subfolder of pictures for each label.")],
    descriptors: Annotated[
        list[str] | None,
        typer.Option(
            "--descriptor",
            help="Such as CS/JF or '0.7*CS/JF + 0.3*SC/CB'; may be repeated. "
            "Default: FFireDt's 36 and Emberwatch's own.",
        ),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write tables and charts to this HTML file.")
    ] = None,
    positive: Annotated[
        list[str] | None,
        typer.Option(help="The label to detect; may be repeated. Default: fire."),
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="Folds of the cross-validation.")] = 10,
    k: Annotated[
        int | None,
        typer.Option(
            "-k", min=1, help="Neighbours that vote. Default: 11, or fewer in a small set."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides how the folds are dealt.")] = 0,
    scenes: Annotated[
        Path | None,
        typer.Option(
            help="A CSV table with the columns file and scene; a scene stays in one fold."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find out, by cross-validation, which descriptor suits your own labelled pictures."""
    from emberwatch.study.errors import require_study_extra

    require_study_extra()
    _check_report_path(report)
    from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
    from emberwatch.study import evaluation as study
    from emberwatch.study.protocol import Protocol

    asked = descriptors or []
    compared = [*asked, DEFAULT_DESCRIPTOR] if asked and report else asked
    protocol = Protocol(positive or "fire", folds, k, seed, scenes)
    with stage_progress() as progress:
        evaluation = study.evaluate(folder, compared, protocol, progress)
    for file, cause in evaluation.data.unreadable.items():
        print(printable(f"Left out {file}: {cause}"), file=sys.stderr)
    if as_json:
        _print_records(evaluation, asked)
    else:
        _print_table(evaluation)
    if report:
        from emberwatch.study.report import write_report

        with stage_progress() as progress:
            write_report(evaluation, report, progress)
        print(printable(f"Wrote {report}"), file=sys.stderr)


def _check_report_path(report: Path | None) -> None:
    """Before the work, which may take minutes."""
    if report and (report.is_dir() or not report.parent.is_dir()):
        raise EmberwatchError(
            f"cannot write the report {report}: name a file in a folder that exists"
        )


def _print_records(evaluation: "Evaluation", asked: list[str]) -> None:
    """The default descriptor has no line where only the report needed it."""
    from emberwatch.descriptors.descriptor import Descriptor

    wanted = set(map(Descriptor.parse, asked))
    for result in evaluation.results:
        if not wanted or result.descriptor in wanted:
            print_json(result.as_json())


def _print_table(evaluation: "Evaluation") -> None:
    from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
    from emberwatch.descriptors.descriptor import Descriptor

    data, default = evaluation.data, Descriptor.parse(DEFAULT_DESCRIPTOR)
    positive = printable(" or ".join(sorted(evaluation.protocol.positive_labels)))
    print(
        f"{data.positive.sum():,} {positive} and {(~data.positive).sum():,} other pictures, "
        f"of {data.scenes.max() + 1:,} scenes, in {evaluation.protocol.folds} folds\n"
    )
    rows = (
        {
            "F-measure": f"{result.f_measure:.3f}",
            "AUC": f"{result.auc:.3f}",
            "Precision": f"{result.tally.precision:.3f}",
            "Recall": f"{result.tally.recall:.3f}",
            "Descriptor": str(result.descriptor)
            + " (the default)" * (result.descriptor == default),
        }
        for result in evaluation.ranking
    )
    print_table(rows)
    if "EM" in data.matrices:
        print(
            "\nEM is a learned embedding: it is flattered on any pictures that it was trained on."
        )
