"""Accuracy as the training books grow. Its picture, WORK/learning-curve.png, needs the extra `benchmarks`."""

from statistics import mean

import olclassify
from benchmarks import corpus
from benchmarks.bench import Bench
from benchmarks.records import stored_books
from benchmarks.timing import print_table
from lcc_mapping import parse
from olclassify.model.labels import whole_number
from olclassify.training.records import read_records

_PARTS = (16, 4, 1)
_FIGURES = ("Subclass", "Class number among five", "Class number")


def _figures(said: list[olclassify.Prediction], answers: list[list[str]]) -> list[float]:
    subclasses = [
        own.subclasses and own.subclasses[0].code in corpus.subclasses(right)
        for own, right in zip(said, answers, strict=True)
    ]
    wanted = [{whole_number(str(found)) for found in map(parse, right) if found} - {None} for right in answers]
    numbers = [
        ([whole_number(n.number) for n in own.numbers], right) for own, right in zip(said, wanted, strict=True) if right
    ]
    among = [mean(float(not right.isdisjoint(own[:count])) for own, right in numbers) for count in (5, 1)]
    return [mean(map(float, map(bool, subclasses))), *among]


def run(bench: Bench) -> None:
    from matplotlib import pyplot

    home = bench.trained_on_records()
    whole = olclassify.load(home.path / "models" / home.json("models", "--json")[0]["version"])
    answers = {line["edition"]: line["lcc"] for line in corpus.read_lines(bench.answers)}
    books = {key: book for key, book in stored_books(home, "classes IS NULL") if key in answers}
    rows = []
    for part in _PARTS:
        sample = (example for shard in read_records(whole.files) for example in shard[::part])
        sources = {"outline": whole.spec.labels.outline, "authority": whole.spec.authority}
        model = whole if part == 1 else olclassify.train(sample, whole.spec.config, **sources)
        rows.append([model.spec.records, *_figures(model.predict(books.values()), [answers[key] for key in books])])
    print_table(["Books learned from", *_FIGURES], rows)

    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    sizes, *columns = zip(*rows, strict=True)
    for name, shares in zip(_FIGURES, columns, strict=True):
        axes.plot(sizes, shares, marker="o", label=name)
        for size, share in zip(sizes, shares, strict=True):
            axes.annotate(f"{share:.0%}", (size, share), xytext=(0, 6), textcoords="offset points", ha="center")
    axes.set(xscale="log", ylim=(0, 0.8), xlabel="Books learned from", ylabel="Share right")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(bench.work / "learning-curve.png", dpi=110)
