"""Commands about the classification itself."""

from pathlib import Path
from typing import Annotated

import typer

from olclassify.commands.options import Json, plain, print_json, settings_of

app = typer.Typer()
outline = typer.Typer(help="The outline of classes.", no_args_is_help=True)
app.add_typer(outline, name="outline", rich_help_panel="Classes")


@app.command(rich_help_panel="Classes")
def lcc(context: typer.Context, codes: list[str], as_json: Json = False) -> None:
    """Say what call numbers mean. Exits with 1 if any is not one."""
    tree = settings_of(context).load_outline()
    nodes = [tree.lookup(code) for code in codes]
    for code, node in zip(codes, nodes, strict=True):
        path = [{"code": step.code, "caption": step.caption} for step in (node.path if node else ())]
        if as_json:
            print_json({"input": code, "valid": bool(node), "subclass": node and node.subclass, "path": path})
        elif node:
            print(f"{plain(code)}: {plain(' / '.join(step['caption'] for step in path))}")
        else:
            typer.echo(f"olclassify: '{plain(code)[:80]}' is not a Library of Congress call number", err=True)
    raise typer.Exit(0 if all(nodes) else 1)


@outline.command("import")
def import_(
    context: typer.Context,
    files: Annotated[list[Path] | None, typer.Argument(help="PDFs, or folders of them. Default: from loc.gov.")] = None,
    output: Annotated[Path | None, typer.Option(help="Default: outline.tsv in the home, which is then used.")] = None,
) -> None:
    """Read the Library of Congress's outline PDFs, for the full depth."""
    from olclassify.services.outline import import_outline

    settings = settings_of(context)
    path = output or settings.imported_outline
    print(f"Wrote {import_outline(settings, files or [], path):,} ranges to {path}")
