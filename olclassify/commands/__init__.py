"""The command line. Commands only translate, and import what is heavy when they are called."""

import argparse
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from olclassify import __version__
from olclassify.commands import classes, classify, discovery, export, models, results, review, serving, status, training
from olclassify.errors import Busy, InputError, describe
from olclassify.progress import log

EXIT_BUSY = 75  # EX_TEMPFAIL

app = typer.Typer(
    rich_markup_mode="markdown", no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for group in (training, status, models, classify, results, serving, discovery, export, review, classes):
    app.add_typer(group.app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"olclassify {__version__}")
        raise typer.Exit


@app.callback()
def common(
    context: typer.Context,
    home: Annotated[Path | None, typer.Option(help="Where everything is kept. Default: ./olclassify-data.")] = None,
    config: Annotated[Path | None, typer.Option(envvar="OLCLASSIFY_CONFIG", help="Default: ./olclassify.toml.")] = None,
    model_file: Annotated[Path | None, typer.Option(help="Classify with a file from 'models export'.")] = None,
    set_: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any setting.")] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Also log the traceback of a failure.")] = False,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Library of Congress classes and subject headings for Open Library's unclassified books."""
    if any("=" not in pair for pair in set_ or []):
        raise InputError("--set takes NAME=VALUE, such as --set max_books=500")
    flags = {name.replace("-", "_"): value for name, value in (pair.split("=", 1) for pair in set_ or [])}
    context.obj = {"home": home, "model_file": model_file, **flags, "file": config}
    log.setLevel(logging.DEBUG if verbose else logging.INFO)


def _common_options_first(arguments: list[str]) -> list[str]:
    """Move the options that every command takes to the front, so that they work after the command too."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name in ("--home", "--config", "--model-file", "--set"):
        parser.add_argument(name, action="append", default=[], dest=name)
    try:
        found, rest = parser.parse_known_args(arguments)
    except argparse.ArgumentError:
        return arguments  # Typer says what is wrong
    return [*(f"{name}={value}" for name, values in vars(found).items() for value in values), *rest]


def start() -> None:
    """Run the command line, and print any failure as one line."""
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # a terminal may lack a title's letters
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.addHandler(handler)
    logging.getLogger().addHandler(logging.NullHandler())  # libraries warn of retries that then succeed
    # A library that is first imported in a task would otherwise start a thread for every core.
    os.environ.update(
        OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HUB_VERBOSITY="error"
    )
    try:
        app(_common_options_first(sys.argv[1:]), prog_name="olclassify")
    except Exception as error:
        log.debug("Traceback", exc_info=True)
        print(f"olclassify: {describe(error)}", file=sys.stderr)
        sys.exit(EXIT_BUSY if isinstance(error, Busy) else 1)
