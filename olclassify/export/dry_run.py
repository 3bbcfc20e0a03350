"""The page that goes with a dry run, for Open Library's review of the bot; and the reviewed file, read back."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from lcc_mapping.delimited import decode
from olclassify.errors import InputError
from olclassify.evaluation.figures import evaluation_of
from olclassify.export.changes import Change
from olclassify.files import atomic
from olclassify.headings import heading_key
from olclassify.headings.unattended import MIN_AUTHORS
from olclassify.model.thresholds import NEVER
from olclassify.records import parse_key
from olclassify.registry import home_models
from olclassify.services.lists import load_curator
from olclassify.settings import Settings
from olclassify.store import Database, predictions
from olclassify.templating import environment

SAMPLE = 100
MAX_BYTES = 200_000_000


def write_page(path: Path, changes: Sequence[Change], db: Database, settings: Settings) -> None:
    """Write a random sample of the changes, a tally of them all, and the precision measured on held-out books."""
    model = home_models.current_files(db, settings.home)
    unattended = evaluation_of(model, load_curator(settings))["unattended"] if model.is_usable else {}
    sample = random.Random(model.name).sample(changes, min(len(changes), SAMPLE))
    stats = Counter((added["heading"], added["field"]) for change in changes for added in change.added)
    bases = {change.basis for change in changes}
    measured = [figures for basis, figures in unattended.items() if basis in bases]
    page = environment("olclassify.export").get_template("dry-run.html")
    with atomic(path, "w") as file:
        file.write(page.render(model=model.name, works=len(changes), sample=sample, tally=stats, measured=measured))


def read_reviewed(path: Path) -> dict[int, set[str]]:
    """Return by work the keys of the headings that a dry run's page or JSON Lines file lists."""
    listed = defaultdict(set)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB")
        text = decode(path.read_bytes())
        for work, heading in _from_page(text) if text.lstrip().startswith("<") else _from_lines(text):
            listed[parse_key(work, "W")].add(heading_key(heading))
        if not listed:
            raise ValueError("it lists no subject")
    except (ValueError, InputError) as error:
        raise InputError(f"Cannot use {path} as a reviewed dry run: {error}") from error
    return listed


def _from_page(text: str) -> list[tuple[str, str]]:
    from lxml import html

    return [(item.get("data-work"), item.text_content()) for item in html.fromstring(text).xpath("//*[@data-work]")]


def _from_lines(text: str) -> list[tuple[str, str]]:
    class Added(msgspec.Struct):
        heading: str

    class Line(msgspec.Struct):
        work: str = ""  # the summary that ends `export --json` has none
        added: list[Added] = []

    pairs = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            change = msgspec.json.decode(line.strip() or "{}", type=Line)
        except msgspec.DecodeError as error:
            raise ValueError(f"line {number}: {error}") from error
        pairs += [(change.work, added.heading) for added in change.added]
    return pairs


def why_nothing_is_due(db: Database, settings: Settings) -> str:
    """Return in a sentence or two why an export has no subject to add."""
    model = home_models.current_files(db, settings.home)
    if not (predicted := sum(predictions.by_model(db).values())):
        return "No book has been classified yet; 'olclassify run' does that."
    if not load_curator(settings).authority.terms:
        cause = "With no list of headings, no subject goes out unless a person approves it"
    elif model.is_usable and all(model.thresholds(basis).unattended == NEVER for basis in model.spec.bases):
        cause = f"The model has too few books to be {settings.subject_precision:.0%} sure of any subject"
    else:
        cause = (
            f"None of the {predicted:,} books that are classified lacks a subject that is sure enough, and that books "
            f"by {MIN_AUTHORS} other authors bear out"
        )
    return f"{cause}. 'olclassify review export' lists the subjects that a person can approve."
