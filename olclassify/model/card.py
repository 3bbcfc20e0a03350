"""A model's card: what it learned from, when, how well it did, and what its file gives away."""

from typing import Any

from olclassify.model.labels import KINDS
from olclassify.model.persistence import ModelFiles

HOLDS = "It holds the records that it learned from, with their titles, authors, call numbers and subjects, but no text."


def card_of(model: ModelFiles) -> dict[str, Any]:
    model.check()
    spec = model.spec
    manifest = model.manifest()
    return {
        **{name: value for name, value in manifest.items() if name != "files"},
        "kind": spec.config.model,
        "encoder": spec.config.encoder if spec.design.phrases else None,
        "sources": spec.origin.get("sources", ["Open Library's dumps"]),
        "labels": {kind: spec.labels.size(kind) for kind in KINDS},
        "has_authority": bool(spec.authority.terms),
        "precision": spec.config.precision,
        "holds": HOLDS,
    }


def sentences_of(card: dict[str, Any]) -> list[str]:
    """Return a card as a person reads it."""
    labels = card["labels"]
    encoder = f", with the encoder {card['encoder']}" if card["encoder"] else ""
    lines = [
        f"{card['version']} was trained on {card['trained'][:10]} by olclassify {card['release']}{encoder}.",
        f"It learned from {card['records']:,} records and {card['texts']:,} texts, of {', '.join(card['sources'])}.",
        f"It knows {labels['subclasses']:,} subclasses, {labels['numbers']:,} class numbers and "
        f"{labels['headings']:,} headings.",
        f"Of {card['held_out']:,} books that it held out for a test, it got {card['subclass']:.1%} of the "
        f"subclasses and {card['main_class']:.1%} of the main classes right.",
    ]
    if card["accepted"]:
        lines.append(
            f"It accepted a class for {card['accepted']:.1%} of them, and a subclass or narrower for "
            f"{card['accepted_subclass']:.1%}. Of those, {card['accepted_right']:.1%} were right, where the target is "
            f"{card['precision']:.0%}."
        )
    else:
        lines.append(f"It accepts no class: it has too few books to be {card['precision']:.0%} sure of any.")
    if card.get("refitted"):
        lines.append(f"Those books are the ones that its thresholds were refitted to, on {card['refitted'][:10]}.")
    if not card["has_authority"]:
        lines.append(
            "It was trained with no list of headings, so it writes none unless the setting 'authority' names one."
        )
    return [*lines, card["holds"]]
