"""The `olclassify` command: the commands that start the graph, added to all the others."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from olclassify.commands import app, start
from olclassify.commands.options import settings_of, store_of

PANEL = "Run"


@app.command(rich_help_panel=PANEL)
def run(
    context: typer.Context,
    dumps: Annotated[
        Path | None, typer.Option(help="A folder of ol_dump_KIND_DATE.txt.gz, in place of Open Library.")
    ] = None,
    texts: Annotated[
        Path | None, typer.Option(help="A folder of ID/*_djvu.txt, in place of the Internet Archive.")
    ] = None,
    limit: Annotated[int | None, typer.Option(help="A first run: only a sample of this many books.")] = None,
    editions: Annotated[Path | None, typer.Option(help="A list of keys or ISBNs: these books come first.")] = None,
    workers: Annotated[int | None, typer.Option(help="Processes. Default: one a core, up to 4.")] = None,
    model: Annotated[str | None, typer.Option(help="ensemble (the default), linear or forest.")] = None,
    records: Annotated[
        bool | None,
        typer.Option(
            "--records/--no-records",
            help="Also classify editions that have no text; or delete those, and free their space.",
            show_default=False,
        ),
    ] = None,
    discover: Annotated[bool | None, typer.Option("--discover", help="Also the map, passages and works cited.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="A luigid, to share the night with other machines.")] = None,
    retrain: Annotated[bool, typer.Option("--retrain", help="Train anew if anything at all has changed.")] = False,
) -> None:
    """Do tonight's work: read what is new, train if enough has changed, and classify."""
    from olclassify.commands.status import show_run
    from pipelines import night

    context.obj |= ({"retrain_share": 0} if retrain else {}) | ({"scheduler": scheduler} if scheduler else {})
    settings = settings_of(
        context,
        dumps=dumps,
        texts=texts,
        editions=editions,
        limit=limit,
        workers=workers,
        model=model,
        records=records,
        discover=discover,
    )
    show_run(settings, night.run(settings, forget_records=records is False))


@app.command(rich_help_panel=PANEL)
def upgrade(context: typer.Context) -> None:
    """Bring a home from an earlier release up to date: rebuild its model from the stored books, with no download."""
    from olclassify.commands.status import show_run
    from olclassify.registry.upgrading import settings_to_rebuild
    from pipelines import night

    settings, db = store_of(context)
    if rebuilding := settings_to_rebuild(db, settings):
        show_run(rebuilding, night.run(rebuilding, "upgrade"))
    else:
        print("This home is up to date")


@app.command(rich_help_panel=PANEL)
def demo(folder: Annotated[Path, typer.Option(help="The demo's own home.")] = Path("olclassify-demo")) -> None:
    """Run the whole graph offline, on a small model-written library."""
    from olclassify.commands import demo
    from pipelines import night

    settings = demo.prepare(folder)
    night.run(settings)
    demo.show(settings)


def main() -> None:
    gc.set_threshold(100_000)  # batches make many objects and few cycles, so the default only wastes time
    start()
