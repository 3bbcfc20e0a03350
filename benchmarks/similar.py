"""How often a catalogued book in a list of ten has the withheld class or a specific subject of the book asked about."""

from collections import defaultdict
from statistics import mean

from benchmarks import corpus
from benchmarks.bench import Bench
from benchmarks.timing import print_table
from olclassify.headings.kinds import is_generic
from olclassify.records import Edition, parse_key
from olclassify.settings import Settings
from olclassify.store import catalogue, labels, open_database

_BANDS = (0.3, 0.2, 0.15, 0.1, 0)
_ASKED = 700


def run(bench: Bench) -> None:
    home = bench.trained() if (bench.folder / "texts").exists() else bench.trained_on_records()
    answers = corpus.read_lines(bench.answers)
    answers = answers[:: max(len(answers) // _ASKED, 1)]
    lists = home.json("similar", "--json", *(answer["edition"] for answer in answers))
    db = open_database(Settings(home=home.path))
    editions = catalogue.find(db, Edition, {parse_key(book["edition"]) for own in lists for book in own["similar"]})
    known, judged = labels.of_works(db, (edition.work for edition in editions.values())), defaultdict(list)
    for answer, own in zip(answers, lists, strict=True):
        specific = {subject for subject in answer.get("subjects", []) if not is_generic(subject)}
        for book in own["similar"]:
            if (other := known[editions[parse_key(book["edition"])].work]).classes:
                same_subclass = set(corpus.subclasses(answer["lcc"])) & set(corpus.subclasses(other.classes))
                hits = float(bool(same_subclass)), float(bool(specific.intersection(other.subjects)))
                judged["All"].append(hits)
                judged[f"{next(band for band in _BANDS if book['score'] >= band):.2f} or more"].append(hits)
    rows = [[band, len(hits), *map(mean, zip(*hits, strict=True))] for band, hits in sorted(judged.items())]
    print_table(["Score", "Entries", "Same subclass", "A subject in common"], rows)
