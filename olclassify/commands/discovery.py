"""Commands for embeddings, words and works cited."""

from pathlib import Path
from typing import Annotated

import typer

from olclassify.commands.options import Json, print_json, print_table, store_of
from olclassify.errors import InputError, ModelError, NotFound

app = typer.Typer()
PANEL = "Discovery"


@app.command(rich_help_panel=PANEL)
def embeddings(
    context: typer.Context,
    names: Annotated[
        list[str] | None, typer.Argument(help="Such as dm-256. Default: every kind at 64 and 128.")
    ] = None,
    books: Annotated[int, typer.Option(min=10, max=20_000, help="The size of the sample.")] = 1_500,
    pairs: Annotated[Path | None, typer.Option(help="Rows of two sentences and a score.")] = None,
    analogies: Annotated[Path | None, typer.Option(help="Lines of four words. Default: gensim's.")] = None,
    word: Annotated[list[str] | None, typer.Option(help="Show this word's nearest; may be repeated.")] = None,
    as_json: Json = False,
) -> None:
    """Compare embeddings trained on the collection. The best serves the next `run --discover`."""
    import msgspec
    from gensim.test.utils import datapath

    from olclassify.discovery import comparison, eval_sets
    from olclassify.discovery.embeddings import DEFAULT, parse_name
    from olclassify.registry.home_models import home_model
    from olclassify.similar.vectors import TopTerms
    from olclassify.store import discovery, state

    questions = eval_sets.read_analogies(analogies or Path(datapath("questions-words.txt")))
    settings, db = store_of(context)
    rivals = [*(names or comparison.GRID), state.EMBEDDING.get(db) or DEFAULT]  # the last best has to be beaten
    names = list(dict.fromkeys("{}-{}".format(*parse_name(name)) for name in rivals))
    reference = TopTerms(home_model(db, settings))
    sample = discovery.fair_sample(db, books)
    words = word or ["oxygen", "ship", "church", "fern"]
    trial = comparison.Contestant(settings, sample, eval_sets.read_pairs(pairs) if pairs else [], questions, words)
    marks = comparison.compare(trial, names, reference)
    best = comparison.best(marks[1:])
    verdicts = ["for reference", *("best" if m is best else "rejected" if m.is_rejected else "" for m in marks[1:])]
    if as_json:
        for own, verdict in zip(marks, verdicts, strict=True):
            print_json(msgspec.to_builtins(own) | {"verdict": verdict})
    else:
        header = ["Vectors", "Own text", "Halves", "Subjects", "Pairs", "Analogies", "Seconds", ""]
        rows = [[*msgspec.structs.astuple(m)[:6], m.seconds, v] for m, v in zip(marks, verdicts, strict=True)]
        print_table(f"On {len(sample):,} books", header, rows)
        near = [(word, m.name, ", ".join(m.nearest[word])) for word in words for m in marks if word in m.nearest]
        print_table("Nearest words", ["Word", "Vectors", "Nearest"], near)
    if not best:
        raise ModelError(f"No embedding finds {comparison.MIN_OWN_TEXT:.0%} of the books by their own text")
    state.EMBEDDING.put(db, best.name)
    typer.echo(f"{best.name} is remembered as the best, for 'olclassify run --discover'", err=True)


@app.command(rich_help_panel=PANEL)
def words(
    context: typer.Context,
    word: str,
    classes: Annotated[list[str] | None, typer.Option("--class", help="Such as QD; repeat it to compare.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=200)] = 12,
    as_json: Json = False,
) -> None:
    """Show a word's nearest words, in the whole collection or within a class."""
    from itertools import zip_longest

    from olclassify.discovery import senses
    from olclassify.discovery.folder import current_folder
    from olclassify.services.lists import load_blocklist

    settings, db = store_of(context)
    embedding = current_folder(db, settings.home).embedding
    outline = settings.load_outline()
    blocklist = load_blocklist(settings)
    found = {} if classes else {"All books": senses.nearest_words(embedding, blocklist, word, limit)}
    for code in classes or []:
        if not (node := outline[code.upper()] if code.upper() in outline else outline.lookup(code)):
            raise NotFound(f"'{code[:40]}' is no class of the outline")
        try:
            found[f"{node.code} {node.caption}"] = senses.nearest_words(
                embedding, blocklist, word, limit, senses.within(db, embedding, node, outline)
            )
        except NotFound as error:
            raise NotFound(f"{node.code}: {error}") from error
    if as_json:
        for books, near in found.items():
            print_json({"word": word, "books": books, "nearest": [{"word": w, "score": round(s, 4)} for w, s in near]})
    else:
        print_table(f"Near {word}", list(found), zip_longest(*([w for w, _ in near] for near in found.values())))


@app.command(rich_help_panel=PANEL)
def cited(
    context: typer.Context,
    edition: Annotated[str | None, typer.Argument(help="Such as OL123M.")] = None,
    file: Annotated[Path | None, typer.Option(help="A draft instead; - is standard input.")] = None,
    as_json: Json = False,
) -> None:
    """List what a book or a draft cites, and what its nearest books cite besides."""
    import msgspec

    from olclassify.discovery import literature
    from olclassify.discovery.folder import current_folder
    from olclassify.formats.texts import read_file
    from olclassify.records import parse_key

    if bool(edition) == bool(file):
        raise InputError("Name an edition, such as OL123M, or else give a draft with --file")
    settings, db = store_of(context)
    given = db, current_folder(db, settings.home)
    found = (
        literature.of_draft(*given, read_file(file))
        if file
        else literature.of_edition(*given, parse_key(edition or ""))
    )
    if as_json:
        print_json(msgspec.to_builtins(found))
        return
    lists = {
        "It cites": found.cites,
        "Its nearest books cite": found.suggested,
    }
    for title, works in lists.items():
        rows = [(work.edition[7:], work.title, ", ".join(work.authors), work.books, work.quote.line) for work in works]
        print_table(title, ["Edition", "Title", "Authors", "Books", "Evidence"], rows)
    print_table("It is cited by", ["Title", "Evidence"], [(quote.title, quote.line) for quote in found.cited_by])
    if not any(lists.values()) and not found.cited_by:
        print("Neither it nor its nearest books cite a stored work")
