"""`emberwatch leaf`: train, use and evaluate a model of tree species."""

import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emberwatch.cli.output import JsonFlag, print_json, printable
from emberwatch.cli.progress import stage_progress
from emberwatch.errors import EmberwatchError
from emberwatch.leaves.methods import Method

if TYPE_CHECKING:
    from emberwatch.leaves.identification import Identification
    from emberwatch.study.leaf_evaluation import LeafEvaluation

SHOWN = 5

app = typer.Typer()
leaf = typer.Typer(help="Rank tree species from a photo of a leaf.", no_args_is_help=True)
app.add_typer(leaf, name="leaf")

Folder = Annotated[Path, typer.Argument(help="Has one subfolder of pictures for each species.")]
MethodOption = Annotated[
    Method | None,
    typer.Option(
        "--method",
        case_sensitive=False,
        help="best (the default) finds the leaf and uses pretrained networks; "
        "paper is PHOG and HAAR of the whole picture.",
    ),
]
Cost = Annotated[
    float | None, typer.Option("--cost", "-C", help="The SVM's C. Default: 8 (paper), 100 (best).")
]
Gamma = Annotated[
    float | None, typer.Option(help="The SVM's gamma. Default: 2 (paper), 0.3 (best).")
]
Search = Annotated[
    bool, typer.Option("--search", help="Choose C and gamma by cross-validation, around those.")
]


@leaf.command()
def train(
    folder: Folder,
    out: Annotated[Path, typer.Option(help="The model file to write, under exactly this name.")],
    method: MethodOption = None,
    cost: Cost = None,
    gamma: Gamma = None,
    search: Search = False,
    as_json: JsonFlag = False,
) -> None:
    """Train a model on your own photos, about ten or more of each species."""
    from emberwatch.study.errors import require_study_extra

    require_study_extra()
    _prepare_to_write(out)
    from emberwatch.leaves.model_file import save_model
    from emberwatch.study import leaf_training

    options = leaf_training.Options(method or Method.BEST, cost, gamma, search)
    with stage_progress() as progress:
        training = leaf_training.train(folder, options, progress)
    save_model(training.model, out)
    _report_left_out(training.collection.unreadable)
    for path in training.not_found:
        _tell(f"No leaf on a plain ground was found in {path}: learnt from the whole picture")
    if as_json:
        print_json({"model": str(out), **training.as_json()})
        return
    trial, pictures = training.trial, len(training.collection.specimens)
    print(printable(f"Wrote {out}: {len(training.model.species)} species, {pictures:,} pictures."))
    print(
        f"Cross-validation ranked {_share(int(trial.correct.sum()), len(trial.correct))} first, "
        f"with C = {trial.cost:g} and gamma = {trial.gamma:g}."
    )


@leaf.command()
def identify(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Leaf photos, and folders of them.")
    ],
    model: Annotated[
        Path | None,
        typer.Option(help="A model from `leaf train`. Default: the starter, of 40 species only."),
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=1, help="Species to list. Default: 5, or all with --json.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank the species of each photo. Exits with 2 if one could not be read."""
    from emberwatch.leaves.identifier import LeafIdentifier

    identifier, failed = LeafIdentifier(model), False
    for path, found in identifier.identify_files(paths):
        failed |= found.error is not None
        if as_json:
            print_json({"path": path, **found.as_json(top)})
        else:
            _print_ranking(path, found, top or SHOWN)
    _tell(identifier.note)
    raise typer.Exit(2 if failed else 0)


@leaf.command()
def evaluate(
    folder: Folder,
    model: Annotated[
        Path | None, typer.Option(help="Test this model on all the pictures, and train nothing.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Write the confusion plot to this .png, .svg or .pdf file.")
    ] = None,
    method: MethodOption = None,
    cost: Cost = None,
    gamma: Gamma = None,
    search: Search = False,
    train_percent: Annotated[
        int | None, typer.Option(min=1, max=99, help="The share to train on. Default: 70.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Train on each species' first pictures, in name order, and test on the rest."""
    from emberwatch.study.errors import require_study_extra

    require_study_extra()
    if model and any((method, cost, gamma, search, train_percent)):
        raise EmberwatchError("--model is trained already, so it takes no option for training")
    if plot:
        _prepare_to_write(plot)
    from emberwatch.leaves.model_file import load_model
    from emberwatch.study.leaf_evaluation import TRAIN_PERCENT, evaluate_method, evaluate_model
    from emberwatch.study.leaf_training import Options

    options = Options(method or Method.BEST, cost, gamma, search)
    with stage_progress() as progress:
        if model:
            evaluation = evaluate_model(folder, load_model(model), progress)
        else:
            evaluation = evaluate_method(folder, options, train_percent or TRAIN_PERCENT, progress)
    _report_left_out(evaluation.unreadable)
    if as_json:
        print_json(evaluation.as_json())
    else:
        _print_evaluation(evaluation)
    if plot:
        from emberwatch.study.leaf_plot import write_confusion_plot

        write_confusion_plot(evaluation, plot)
        _tell(f"Wrote {plot}")


def _prepare_to_write(path: Path) -> None:
    """Before the work, which may take minutes."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EmberwatchError(f"cannot make the folder of {path}: {error.strerror}") from error
    if path.is_dir():
        raise EmberwatchError(f"{path} is a folder: name a file in it")


def _print_ranking(path: str, found: "Identification", top: int) -> None:
    if found.error:
        print(printable(f"{path}: unreadable: {found.error}"))
    else:
        print(printable(f"{path}: UNSURE: {found.doubt}" if found.doubt else path))
    for species, probability in found.ranking[:top]:
        print(f"  {probability:6.1%}  {printable(species)}")


def _print_evaluation(evaluation: "LeafEvaluation") -> None:
    answers, strangers = evaluation.answers, evaluation.strangers
    wrong = [answer for answer in answers if answer.rank != 1]
    print(f"Top-1                 {_share(evaluation.within(1), len(answers))}")
    print(f"Top-5                 {_share(evaluation.within(5), len(answers))}")
    print(f"Mean reciprocal rank  {evaluation.mean_reciprocal_rank:.3f}")
    groups = {"of all": answers, "of the wrong": wrong, "of other species": strangers}
    for name, group in groups.items():
        if group:
            print(
                f"Marked unsure         {_share(sum(a.unsure for a in group), len(group))} {name}"
            )
    for (species, guess), count in Counter((a.species, a.guess) for a in wrong).most_common(10):
        print(printable(f"{count:4} of {species} taken for {guess}"))


def _share(count: int, total: int) -> str:
    return f"{count / total:.1%} ({count:,} of {total:,})"


def _report_left_out(unreadable: Mapping[Path, str]) -> None:
    for path, cause in unreadable.items():
        _tell(f"Left out {path}: {cause}")


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr)
