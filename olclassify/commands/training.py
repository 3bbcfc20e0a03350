"""Commands that make a model from a library's own files, and that say how good a model is."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from olclassify.commands.options import (
    CallNumberField,
    Columns,
    Json,
    plain,
    print_json,
    print_table,
    settings_of,
    store_if_any,
)
from olclassify.errors import InputError, ModelError

if TYPE_CHECKING:
    from olclassify.evaluation.trial import Trial
    from olclassify.model.classifier import Model

app = typer.Typer()
_MOST_ROWS = 12  # of a table of languages or of confusions


@app.command(rich_help_panel="Run")
def train(
    context: typer.Context,
    sources: Annotated[
        list[Path], typer.Argument(metavar="SOURCE...", help="Files of classed records, or folders of dumps.")
    ],
    output: Annotated[Path, typer.Option(help="The model file to write, such as our.model.")],
    model: Annotated[str | None, typer.Option(help="ensemble (the default), linear or forest.")] = None,
    column: Columns = None,
    call_number_field: CallNumberField = None,
    as_json: Json = False,
) -> None:
    """Train a model on your own catalogue. It needs no home, database or service."""
    from olclassify.model.card import card_of, sentences_of
    from olclassify.registry.sources import read
    from olclassify.services.lists import load_authority
    from olclassify.training import train as training

    settings = settings_of(context, model=model, records=True)
    examples = read(*sources, columns=column or (), call_number_field=call_number_field)
    _check_model_output(output)
    trained = training.train(
        examples,
        settings.training_config(),
        outline=settings.load_outline(),
        authority=load_authority(settings),
        sources=[path.resolve().name for path in sources],
        workers=settings.workers,
    )
    trained.save(output)
    card = card_of(trained.files)
    used = trained.spec.texts + trained.spec.records
    skipped = examples.skipped + Counter({"it is a copy of another": trained.spec.copies})
    if as_json:
        print_json(card | {"used": used, "skipped": skipped, "file": str(output)})
        return
    print(f"Used {used:,} records, and left out {skipped.total():,}.")
    for reason, count in skipped.most_common():
        print(f"  {count:>9,}  {plain(reason)}")
    print("\n".join(map(plain, sentences_of(card))))
    print(f"Wrote {output} ({output.stat().st_size / 1e6:,.0f} MB). Use it with --model-file {output}")


def _check_model_output(path: Path) -> None:
    """Raise an error now, and not after the work, if a model cannot be written there. It replaces only a model."""
    import tempfile

    from olclassify.model.persistence import ModelFiles

    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if path.exists() and path.stat().st_size:
        try:
            ModelFiles.open(path).manifest()
        except ModelError:
            raise InputError(f"{path} exists and is no model, so it is not replaced; name another file") from None
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()


@app.command(rich_help_panel="Results")
def evaluate(
    context: typer.Context,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Classed records. Default: the books that the model held out."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="The HTML report. Default: in the home's reports, or else in this folder.")
    ] = None,
    refit: Annotated[
        Path | None, typer.Option(help="Write a copy of the model whose thresholds are fitted to these records.")
    ] = None,
    column: Columns = None,
    call_number_field: CallNumberField = None,
    as_json: Json = False,
) -> None:
    """Show how the model does on classed books that it did not learn from, and write the full report."""
    from olclassify.classify.books import curator_for
    from olclassify.evaluation.figures import evaluation_of
    from olclassify.evaluation.report import write_report
    from olclassify.evaluation.trial import try_model
    from olclassify.registry.home_models import current_model
    from olclassify.registry.sources import read

    if refit and not files:
        raise InputError("--refit needs a file of classed records to fit the thresholds to")
    settings, db = store_if_any(context)
    model = current_model(db, settings)
    curator = curator_for(model, settings)
    name = f"{model.version}{'-on-files' if files else ''}.html"
    path = output or (settings.home / "reports" / name if db or not files else Path(name))
    if any(path.exists() and path.samefile(own) for own in [*(files or []), *filter(None, [settings.model_file])]):
        raise InputError(f"{path} is an input; name another file for the report")
    if refit:
        _check_model_output(refit)
        if refit.exists() and settings.model_file and refit.samefile(settings.model_file):
            raise InputError("--refit writes a copy; name another file, so that the model is kept")
    if files:
        examples = read(*files, columns=column or (), call_number_field=call_number_field)
        trial = try_model(model, examples)
        found = trial.figures(model, curator) | {"skipped": examples.skipped}
    else:
        found = evaluation_of(model.files, curator)
    write_report(found, path)
    if not as_json:
        _print_evaluation(found, can_refit=bool(files) and not refit)
        print(f"\nThe full report, with every subclass: {path}")
    refitted = _refit(model, trial, refit, as_json) if refit else None
    if as_json:
        print_json({**found, "report": str(path), "refitted": refitted})


def _refit(model: "Model", trial: "Trial", path: Path, is_quiet: bool) -> dict[str, float]:
    from olclassify.training.refitting import write_refitted

    figures = write_refitted(model.files, trial.by_basis, path)
    if not is_quiet and figures["accepted"]:
        print(
            f"Wrote {path}. By cross-validation on these books, it accepts a class for {figures['accepted']:.1%}, and "
            f"{figures['accepted_right']:.1%} of those are right."
        )
    elif not is_quiet:
        print(f"Wrote {path}. These books are too few, or too hard, for it to accept any class.")
    return figures


def _print_evaluation(found: dict[str, Any], can_refit: bool) -> None:
    print(f"Model {found['model']}, on {found['books']:,} {'books' if found['is_of_files'] else 'held-out works'}")
    if found["is_of_files"]:
        left_out = {"the model learned from it": found["learned_from"], **found["skipped"]}
        print(f"Left out: {plain(', '.join(f'{count:,} ({why})' for why, count in left_out.items()))}")
    print(found["verdict"])
    if can_refit and not found["meets_target"]:
        print("--refit FILE writes a copy of the model whose thresholds are fitted to these books.")

    def table(title: str, header: list[str], rows: list[dict[str, Any]]) -> None:
        print_table(title, header, [list(row.values()) for row in rows])

    table("Summary", ["Figure", "Value", "Of"], found["summary"])
    figures = ["Books", "Subclass right", "Mean score", "Accepted", "Of those, right"]
    table("By kind of record", ["Record", *figures], found["kinds"])
    table("By language", ["Language", *figures], found["languages"][:_MOST_ROWS])
    table("By form", ["Form", *figures], found["forms"])
    table("By level", ["Level", "Books", "Right", "Stop here", "Of those, right"], found["levels"])
    table("By class", ["Class", "Caption", "Books", "Class right", "Subclass right"], found["classes"])
    table("The commonest confusions", ["Catalogued as", "Taken for", "Books"], found["confusions"][:_MOST_ROWS])
