"""Model-written examples for the library: the demo's books, and made-up records of any number."""

import random

from olclassify import Example, TrainingConfig, demo
from olclassify.records import edition_key
from olclassify.registry.training_set import training_examples
from olclassify.services.openlibrary.budget import Budget
from olclassify.store import catalogue

LINEAR = TrainingConfig(model="linear")
TOPICS = {  # call number: Dewey number, heading, and words for titles
    "QK524.F4": ("587.3", "Ferns", "fern frond spore bracken moss rhizome"),
    "QL676.2": ("598.07", "Birds", "bird nest warbler plumage heron migration"),
    "ND553.M7": ("759.4", "Painting, French", "painter canvas salon impression palette portrait"),
    "QA247": ("512.3", "Algebraic fields", "fields forms algebra rings theorem modules"),
    "TX715": ("641.5", "Cooking", "recipes kitchen pastry supper baking sauces"),
}
VAGUE = "essays notes studies aspects papers questions reflections themes".split()


def learned_from(db, work):
    keys = {edition_key(edition.id) for edition in catalogue.editions_of(db, [work])}
    return [example for example in training_examples(db, 1_000, Budget(10_000)) if example.id in keys]


def demo_examples():
    return [
        Example(edition["title"], text, authors=[author["name"]], subjects=work.get("subjects", []), classes=classes)
        for edition, work, author, text in demo.books()
        if (classes := edition.get("lc_classifications"))
    ]


def records(count, seed=0, noise=0.0):
    """A third have titles that say nothing. With `noise`, that share has another topic's class."""
    rng, made = random.Random(seed), []
    for n in range(count):
        call_number = list(TOPICS)[n % len(TOPICS)]
        dewey, heading, words = TOPICS[call_number]
        title = " ".join([*rng.sample(VAGUE if rng.random() < 1 / 3 else words.split(), 2), f"v{n}x"])
        author = f"Writer {'abcde'[n % len(TOPICS)]}{rng.choice('klmnopqrstuvwxyz')}{rng.choice('aeiou')}"
        given = rng.choice(list(TOPICS)) if rng.random() < noise else call_number
        fields = {"subjects": [heading], "dewey": [dewey] * (rng.random() < 0.5), "classes": [given]}
        made.append(Example(title, authors=[author], **fields, id=f"/books/OL{n + 1}M"))
    return made
