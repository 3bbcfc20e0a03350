"""Commands that list, choose and move models."""

from pathlib import Path
from typing import Annotated

import typer

from olclassify.commands.options import Json, plain, print_json, print_table, settings_of, store_if_any, store_of

app = typer.Typer()
models = typer.Typer(invoke_without_command=True)
app.add_typer(models, name="models", rich_help_panel="Run")


@models.callback()
def list_models(context: typer.Context, as_json: Json = False) -> None:
    """List the models that are kept; roll back to one, pin one, or move one as a file."""
    if context.invoked_subcommand:
        return
    from olclassify.listing.status import models_of

    found = models_of(store_of(context)[1])
    if as_json:
        for model in found:
            print_json(model)
    else:
        rows = [
            (
                "*" if m["current"] else "",
                m["version"],
                m["created"][:16],
                m["texts"],
                m["records"],
                m["subclass"],
                m["verdict"],
            )
            for m in found
        ]
        print_table("Models (* is in use)", ["", "Version", "Trained", "Texts", "Records", "Subclass", "Verdict"], rows)


@models.command()
def rollback(
    context: typer.Context, version: Annotated[str | None, typer.Argument(help="Default: the one before.")] = None
) -> None:
    """Use an earlier model. The next run classifies with it."""
    from olclassify.registry.home_models import roll_back

    settings, db = store_of(context)
    print(f"Now using {roll_back(db, settings.home, version)}")


@models.command()
def pin(
    context: typer.Context, version: Annotated[str | None, typer.Argument(help="Default: the current one.")] = None
) -> None:
    """Keep to one model. No other is trained until you unpin it."""
    from olclassify.registry import home_models

    settings, db = store_of(context)
    print(f"Pinned {home_models.pin(db, settings.home, version)}; 'olclassify models unpin' lets runs train again")


@models.command()
def unpin(context: typer.Context) -> None:
    """Let runs train new models again."""
    from olclassify.registry import home_models

    home_models.unpin(store_of(context)[1])
    print("Unpinned; runs may train new models again")


@models.command()
def export(context: typer.Context, file: Annotated[Path, typer.Argument(help="Such as olclassify.model.")]) -> None:
    """Write the current model as one file, which classifies on any machine. It holds no ledger and no reviews."""
    from olclassify.registry.home_models import home_model

    settings, db = store_of(context)
    model = home_model(db, settings)
    model.save(file)
    print(f"Wrote {model.version} to {file} ({file.stat().st_size / 1e6:,.0f} MB). Use it with --model-file {file}")


@models.command()
def show(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="A model file. Default: the current model.")] = None,
    as_json: Json = False,
) -> None:
    """Print a model's card: what it learned from, when, how well it did, and what it holds."""
    from olclassify.model.card import card_of, sentences_of
    from olclassify.model.persistence import ModelFiles
    from olclassify.registry.home_models import current_model

    if file:
        model = ModelFiles.open(file)
    else:
        settings, db = store_if_any(context)
        model = current_model(db, settings).files
    with model.reading():
        card = card_of(model)
        lines = sentences_of(card)
    if as_json:
        print_json(card)
    else:
        print("\n".join(map(plain, lines)))


@models.command()
def upgrade(
    context: typer.Context,
    old: Annotated[Path, typer.Argument(help="A model file from an earlier release.")],
    new: Annotated[Path, typer.Argument(help="Where to write the rebuilt one.")],
) -> None:
    """Rebuild a model file from the records that it holds, and print the figures of both."""
    from olclassify.model.persistence import ModelFiles
    from olclassify.training.upgrading import rebuild

    if new.exists() and new.samefile(old):
        raise typer.BadParameter("name another file for the new model, so that the old one is kept")
    before = ModelFiles.open(old)
    model = rebuild(before, settings_of(context).encoder)
    model.save(new)
    names = {"texts": "Texts", "records": "Records", "held_out": "Held out", "main_class": "Main class right"}
    names |= {"subclass": "Subclass right", "accepted": "Accepted", "accepted_right": "Of those, right"}
    rows = [(title, before.manifest().get(name), model.files.manifest()[name]) for name, title in names.items()]
    print_table("Each model on the books that it held out", ["Figure", old.name, new.name], rows)
    print(f"Wrote {model.version} to {new}")


@models.command("import")
def import_(context: typer.Context, file: Annotated[Path, typer.Argument(help="From 'models export'.")]) -> None:
    """Make a model from a file the current one, and pin it."""
    from olclassify.registry.home_models import import_model
    from olclassify.store import open_database

    settings = settings_of(context)
    version = import_model(open_database(settings, create=True), settings, file)
    print(f"Now using {version}. It is pinned; 'olclassify models unpin' lets runs train again")
