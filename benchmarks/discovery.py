"""Discovery: its cost, the map, linked passages, and the ways of suggesting what to cite."""

import random
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import replace
from statistics import mean

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import RepeatedKFold
from sklearn.neural_network import BernoulliRBM

from benchmarks.bench import Bench, Home
from benchmarks.timing import measure, print_table
from olclassify.analysis.analyser import analyse
from olclassify.analysis.search_words import without_accents
from olclassify.arrays import Array, indicator
from olclassify.discovery import passages, suggestions
from olclassify.discovery.folder import DiscoveryFolder, current_folder
from olclassify.discovery.stages import text_of
from olclassify.discovery.titles import CAPITALISED, surname, title_words
from olclassify.records import Edition, parse_key
from olclassify.services.lists import load_curator
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, discovery, open_database

_REPEATS = 5

Boosts = dict[tuple[int, int], Array]


def cell_mates(home: Home) -> list[object]:
    """Of catalogued books: a predicted class is made from the same words as the map."""
    books = home.sql("SELECT cell, substr(classes, 1, 1) FROM vectors JOIN listed USING (edition) WHERE source = 0")
    in_cell, alike, in_class = Counter(cell for cell, _ in books), Counter(books), Counter(main for _, main in books)
    found = mean((alike[book] - 1) / (in_cell[book[0]] - 1) for book in books if in_cell[book[0]] > 1)
    probability = mean((in_class[main] - 1) / (len(books) - 1) for _, main in books)
    return ["A cell-mate has the same main class", found, probability, found / probability]


def linked_subjects(home: Home, db: Database, folder: DiscoveryFolder) -> list[object]:
    query = "SELECT e.id, subjects FROM editions e JOIN works w ON w.id = e.work WHERE subjects IS NOT NULL"
    headings, rng = {id: set(subjects.split("\n")) for id, subjects in home.sql(query)}, random.Random(0)
    curator = load_curator(Settings(home=home.path))
    known = [row for row in home.sql("SELECT edition, number FROM passages ORDER BY 1, 2") if row[0] in headings]
    links = [
        (id, parse_key(link.edition))
        for id, n in rng.sample(known, 500)
        for link in passages.linked(db, folder, curator, id, n)
    ]
    drawn = [(rng.choice(known)[0], rng.choice(known)[0]) for _ in range(50_000)]
    found, probability = (
        mean(float(bool(headings[a] & headings[b])) for a, b in pairs if b in headings and a != b)
        for pairs in (links, drawn)
    )
    return ["Linked passages' books share a heading", found, probability, found / probability]


def without_citation(text: str, name: str, title: str) -> str:
    """The surname goes wherever the title's first word is near it, or the text would give the hidden work away."""
    first = re.compile(rf"\b{title_words(title)[0]}\b")

    def unless_citing(found: re.Match[str]) -> str:
        return "" if first.search(without_accents(text[max(found.start() - 400, 0) : found.end() + 400])) else found[0]

    plain = without_accents(surname(name))
    return CAPITALISED.sub(lambda found: unless_citing(found) if without_accents(found[0]) == plain else found[0], text)


def named_authors(db: Database, folder: DiscoveryFolder, cites: dict[int, list[int]], works: list[int]) -> Boosts:
    """By book and hidden work, the boost of every work."""
    books = catalogue.find(db, Edition, cites)
    cited = {edition.work: edition for edition in catalogue.editions_of(db, works) if edition.title}
    names, boosts = catalogue.author_names(db, list(cited.values())), {}
    for book, own in cites.items():
        text = text_of(folder.home, str(books[book].scan))
        for work in own:
            rest = without_citation(text, names[cited[work].id][0], cited[work].title)
            boosts[book, work] = suggestions.boosts(folder, analyse(rest), works)
    return boosts


def recalls(home: Home, db: Database, folder: DiscoveryFolder) -> list[list[object]]:
    """One citation is hidden from each book that has any, in five folds. Recall among ten."""
    cites, rng = defaultdict(list), random.Random(0)
    for edition, work in home.sql("SELECT edition, cited FROM citations ORDER BY 1, 2"):
        cites[edition].append(work)
    books = list(cites)
    columns = {work: n for n, work in enumerate(sorted({work for works in cites.values() for work in works}))}
    whole = indicator([[columns[work] for work in cites[book]] for book in books], len(columns)).toarray()
    stored = discovery.values(db, folder.version, "book", books)
    vectors = np.array([np.frombuffer(stored[book], "<f2") for book in books], np.float32)
    near = np.zeros((len(books), len(books)), np.float32)
    for row, vector in zip(near, vectors, strict=True):
        votes = suggestions.votes(vectors, vector)
        row[list(votes)] = list(votes.values())

    boosts, hits = named_authors(db, folder, cites, list(columns)), Counter[str]()
    for _, asked in RepeatedKFold(n_splits=5, n_repeats=_REPEATS, random_state=0).split(books):
        chosen = [rng.choice(cites[book]) for book in books]
        hidden = np.array([columns[work] for work in chosen])
        named = np.array([boosts[books[row], chosen[row]] for row in asked])
        seen = whole.copy()
        seen[asked, hidden[asked]] = 0
        machine = BernoulliRBM(100, learning_rate=0.05, n_iter=10, random_state=0).fit(seen)
        others = np.setdiff1d(np.arange(len(books)), asked)
        scores: dict[str, Array] = {
            "The most cited": np.tile(seen.sum(axis=0), (len(asked), 1)),
            "Its nearest books' citations": near[asked] @ seen,
            "Ridge regression from the book's vector": Ridge(10)
            .fit(vectors[others], seen[others])
            .predict(vectors[asked]),
            "Restricted Boltzmann machine": machine.transform(seen[asked]) @ machine.components_
            + machine.intercept_visible_,
        }
        for name in ("The most cited", "Its nearest books' citations", "Ridge regression from the book's vector"):
            scores[f"{name}, boosted by the authors that it names"] = scores[name] * named
        for name, score in scores.items():
            best = np.argsort(np.where(seen[asked] > 0, np.inf, -score), axis=1, kind="stable")[:, :10]
            hits[name] += int((best == hidden[asked, None]).any(axis=1).sum())
    print(f"{len(books):,} books make {int(whole.sum()):,} citations of {len(columns):,} works.\n")
    return [[name, count / len(books) / _REPEATS, count / hits["The most cited"]] for name, count in hits.items()]


def run(bench: Bench) -> None:
    plain = bench.trained()
    home = replace(plain, path=bench.work / "discovered")
    if not home.path.exists():
        subprocess.run(["cp", "-a", plain.path, home.path], check=True)
        cost = measure(*home.command("run", "--discover"), stdout=subprocess.DEVNULL)
        print(f"The branch took {cost.seconds:.0f} s and {cost.megabytes:,.0f} MB.\n")
    db = open_database(Settings(home=home.path))
    folder = current_folder(db, home.path)
    print_table(["Figure", "Found", "By chance", "Times chance"], [cell_mates(home), linked_subjects(home, db, folder)])
    print_table(["Suggesting by", "Recall", "Times the most cited"], recalls(home, db, folder))
