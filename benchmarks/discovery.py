"""Discovery: its cost, the map, linked passages, and the ways of suggesting what to cite."""

import random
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
from olclassify.books import parse_key
from olclassify.discovery import literature, passages
from olclassify.discovery.folder import DiscoveryFolder, current_folder
from olclassify.features.arrays import Array, indicator
from olclassify.settings import Settings
from olclassify.store import Database, discovery, open_database

_REPEATS = 5


def cell_mates(home: Home) -> list[object]:
    """Of catalogued books: a predicted class is made from the same words as the map."""
    books = home.sql(
        "SELECT cell, substr(shelf, 1, 1) FROM vectors JOIN listings USING (edition) WHERE source = 'catalogued'"
    )
    in_cell, alike, in_class = Counter(cell for cell, _ in books), Counter(books), Counter(main for _, main in books)
    found = mean((alike[book] - 1) / (in_cell[book[0]] - 1) for book in books if in_cell[book[0]] > 1)
    chance = mean((in_class[main] - 1) / (len(books) - 1) for _, main in books)
    return ["A cell-mate has the same main class", found, chance, found / chance]


def linked_subjects(home: Home, db: Database, folder: DiscoveryFolder) -> list[object]:
    query = "SELECT e.id, subjects FROM editions e JOIN works w ON w.id = e.work WHERE subjects IS NOT NULL"
    headings, dice = {id: set(subjects.split("\n")) for id, subjects in home.sql(query)}, random.Random(0)
    known = [row for row in home.sql("SELECT edition, number FROM passages ORDER BY 1, 2") if row[0] in headings]
    links = [
        (id, parse_key(link.edition))
        for id, n in dice.sample(known, 500)
        for link in passages.linked(db, folder, id, n)
    ]
    drawn = [(dice.choice(known)[0], dice.choice(known)[0]) for _ in range(50_000)]
    found, chance = (
        mean(float(bool(headings[a] & headings[b])) for a, b in pairs if b in headings and a != b)
        for pairs in (links, drawn)
    )
    return ["Linked passages' books share a heading", found, chance, found / chance]


def suggestions(home: Home, db: Database, folder: DiscoveryFolder) -> list[list[object]]:
    """One citation is hidden from each book that has any, in five folds. Recall among ten."""
    cites, dice = defaultdict(list), random.Random(0)
    for edition, work in home.sql("SELECT edition, cited FROM citations ORDER BY 1, 2"):
        cites[edition].append(work)
    books = list(cites)
    columns = {work: n for n, work in enumerate(sorted({work for works in cites.values() for work in works}))}
    whole = indicator([[columns[work] for work in cites[book]] for book in books], len(columns)).toarray()
    stored = discovery.values(db, folder.version, "book", books)
    vectors = np.array([np.frombuffer(stored[book], "<f2") for book in books], np.float32)
    near = np.zeros((len(books), len(books)), np.float32)
    for row, vector in zip(near, vectors, strict=True):
        votes = literature.votes(vectors, vector)
        row[list(votes)] = list(votes.values())

    hits: Counter[str] = Counter()
    for _, asked in RepeatedKFold(n_splits=5, n_repeats=_REPEATS, random_state=0).split(books):
        hidden = np.array([columns[dice.choice(cites[book])] for book in books])
        seen = whole.copy()
        seen[asked, hidden[asked]] = 0
        machine = BernoulliRBM(100, learning_rate=0.05, n_iter=10, random_state=0).fit(seen)
        others = np.setdiff1d(np.arange(len(books)), asked)
        scores: dict[str, Array] = {
            "The most cited": np.tile(seen.sum(axis=0), (len(asked), 1)),
            "Its nearest books' citations (shipped)": near[asked] @ seen,
            "Books that cite these also cite (shipped beside it)": seen[asked] @ seen.T @ seen,
            "Ridge regression from the book's vector": Ridge(10)
            .fit(vectors[others], seen[others])
            .predict(vectors[asked]),
            "Restricted Boltzmann machine": machine.transform(seen[asked]) @ machine.components_
            + machine.intercept_visible_,
        }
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
    print_table(["Suggesting by", "Recall", "Times the most cited"], suggestions(home, db, folder))
