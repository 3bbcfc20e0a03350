"""Training as a graph of stages. `train` runs them in turn, and the pipeline runs them side by side."""

import shutil
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from olclassify import __version__
from olclassify.evaluation.ablation import ablate
from olclassify.evaluation.metrics import summary
from olclassify.files import write_json
from olclassify.model import calibrating, fitting, vectorising
from olclassify.model.spec import FORMAT
from olclassify.model.workspace import Workspace


class Stage(NamedTuple):
    kind: str
    title: str  # for an operator
    run: Callable[[Workspace], None]
    requires: list[str]


def stages_of(workspace: Workspace) -> dict[str, Stage]:
    """Return each stage by the file that it writes last, in an order in which they can run."""
    spec, stages = workspace.spec, {}

    def add(output: str, kind: str, title: str, run: Callable[[Workspace], None], requires: list[str]) -> str:
        stages[output] = Stage(kind, title, run, requires)
        return output

    def for_parts(folder: str, kind: str, title: str, run: Callable[..., None], requires: list[str]) -> list[str]:
        parts = range(len(workspace.parts))
        titles = [f"{title}, part {n + 1} of {len(parts)}" for n in parts]
        return [add(f"work/{folder}/{n}.npz", kind, titles[n], partial(run, part=n), requires) for n in parts]

    counts = for_parts("counts", "frequencies", "Counting terms", vectorising.count_terms, [])
    views = add("work/label-texts.npz", "prune", "Choosing features", vectorising.fit_views, counts)
    features = for_parts("features", "vectorise", "Making features", vectorising.transform, [views])
    folds = add("work/folds.npz", "folds", "Choosing the books to hold out", fitting.draw_folds, features)
    members = [
        add(
            f"members/{m.name}.{n}.npz",
            "train",
            f"Training {m.name}",
            partial(fitting.fit_member, name=m.name, part=n),
            [folds],
        )
        for m in spec.members
        for n in range(len(spec.parts(m)))
    ]
    last = [add("ngrams.json", "features", "Listing the n-grams", vectorising.list_ngrams, features)]
    for basis in spec.bases:
        tiers = [
            add(
                f"stackers/{tier}.npz",
                "stack",
                f"Weighing the members ({tier})",
                partial(calibrating.fit_stackers, tier=tier),
                members,
            )
            for tier in spec.tiers(basis)
        ]
        title = f"Choosing thresholds ({basis})"
        last.append(
            add(f"thresholds/{basis}.json", "calibrate", title, partial(calibrating.calibrate, basis=basis), tiers)
        )
    last.append(add("ablation.json", "ablate", "Measuring each member", ablate, members))
    add("manifest.json", "finish", "Saving the model", finish, last)
    return stages


def finish(workspace: Workspace) -> None:
    """Write the manifest, which makes the model whole, and clear the work away."""
    spec = workspace.spec
    figures = {"texts": spec.texts, "records": spec.records, **summary(workspace, spec.bases[0])}
    paths = {str(path.relative_to(workspace.root)): path for path in (workspace / "").rglob("[!.]*") if path.is_file()}
    files = {name: paths[name].stat().st_size for name in sorted(paths) if not name.startswith("work/")}
    write_json(workspace / "manifest.json", {"format": FORMAT, "release": __version__, **figures, "files": files})
    shutil.rmtree(workspace / "work", ignore_errors=True)
