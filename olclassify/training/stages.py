"""Training as a graph of stages. `train` runs them in threads, and the pipeline as tasks."""

import shutil
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from olclassify import __version__
from olclassify.evaluation.metrics import summary
from olclassify.files import write_json
from olclassify.model.persistence import FORMAT
from olclassify.model.spec import ModelSpec, reranker_of
from olclassify.progress import log
from olclassify.training import calibrating, cataloguing, encoding, fitting, folds, shelving, texts
from olclassify.training.workspace import ENCODING_PARTS, Workspace

LAST = "finish"


class Stage(NamedTuple):
    name: str
    kind: str
    title: str  # for an operator
    work: Callable[[Workspace], None]
    requires: list[str]

    @property
    def output(self) -> str:
        """The file that says that it is done."""
        return "manifest.json" if self.name == LAST else f"work/done/{self.name}"

    def run(self, workspace: Workspace) -> None:
        self.work(workspace)
        if self.name != LAST:
            write_json(workspace / self.output, True)


def stages_of(spec: ModelSpec) -> dict[str, Stage]:
    """Return the stages by name, in an order in which they can run."""
    count = folds.fold_count(spec)
    stages = [
        Stage("texts", "features", "Reading the texts", texts.read_texts, []),
        Stage("features", "features", "Making features", cataloguing.describe_books, ["texts"]),
        Stage("labels", "features", "Labelling the records", shelving.shelve_books, ["texts"]),
    ]
    if spec.design.phrases:
        stages += _encoding_stages()
    described = [stage.name for stage in stages]
    stages.append(Stage("folds", "folds", "Choosing the books to hold out", folds.draw_folds, described))
    for fold in range(count):
        title = f"Training, fold {fold + 1} of {count}"
        stages.append(Stage(f"fold-{fold}", "train", title, partial(fitting.fit_fold, fold=fold), ["folds"]))
    if count > 1:
        stages.append(Stage("all", "train", "Training on all the books", fitting.fit_all, ["folds"]))
    trained = [stage.name for stage in stages if stage.kind == "train"]
    for name in dict.fromkeys(map(reranker_of, spec.bases)):
        title = f"Calibrating for {name}"
        stages.append(
            Stage(f"calibrate-{name}", "calibrate", title, partial(calibrating.calibrate, name=name), trained)
        )
    stages.append(Stage(LAST, "finish", "Saving the model", _finish, [s.name for s in stages if s.kind == "calibrate"]))
    return {stage.name: stage for stage in stages}


def run_stages(workspace: Workspace, workers: int) -> None:
    """Run each stage as soon as those that it requires are done."""
    waiting = stages_of(workspace.spec)
    done = set[str]()
    running: dict[Future[None], str] = {}
    with ThreadPoolExecutor(workers) as pool:
        while waiting or running:
            ready = [stage for stage in waiting.values() if done.issuperset(stage.requires)]
            for stage in ready[: workers - len(running)]:
                log.info("%s", stage.title)
                running[pool.submit(waiting.pop(stage.name).run, workspace)] = stage.name
            for finished in wait(running, return_when=FIRST_COMPLETED).done:
                finished.result()
                done.add(running.pop(finished))


def _encoding_stages() -> list[Stage]:
    stages = [Stage("encoder", "features", "Fetching the encoder", encoding.copy_encoder, [])]
    for part in range(ENCODING_PARTS):
        title = f"Encoding the records, part {part + 1} of {ENCODING_PARTS}"
        work = partial(encoding.encode_books, part=part)
        stages.append(Stage(f"encode-{part}", "features", title, work, ["encoder", "texts"]))
    encoded = [stage.name for stage in stages]
    return [*stages, Stage("embeddings", "features", "Encoding the labels", encoding.index_embeddings, encoded)]


def _finish(workspace: Workspace) -> None:
    """Write the manifest, which makes the model whole, and clear the work away."""
    spec = workspace.spec
    figures: dict[str, float] = {
        "texts": spec.texts,
        "records": spec.records,
        "copies": spec.copies,
    }
    figures |= summary(workspace.held_out(spec.bases[0]), spec.labels.outline)
    files = {name: workspace.size(name) for name in workspace.names() if not name.startswith(("work/", "home/"))}
    made = {"release": __version__, "trained": datetime.now(UTC).isoformat(timespec="seconds")}
    manifest = {"format": FORMAT, "version": workspace.name, **made, **figures, "files": files}
    write_json(workspace / "manifest.json", manifest)
    shutil.rmtree(workspace / "work", ignore_errors=True)
