"""The state of the nightly work, for Prometheus."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from olclassify.listing.status import status_of
from olclassify.store import ledger, runs
from olclassify.web.library import Current, Library

router = APIRouter(include_in_schema=False)


class Status(Collector):
    def __init__(self, library: Library) -> None:
        self._library = library

    def collect(self) -> Iterator[GaugeMetricFamily]:
        db = self._library.db
        status = status_of(db, self._library.settings)
        success = runs.last_success(db)
        model = status["model"] or {}
        progress = status["progress"]
        yield _gauge("healthy", "Whether 'olclassify status' would exit with 0", status["health"] == "ok")
        yield _gauge(
            "last_success_timestamp_seconds",
            "When a run last succeeded",
            datetime.fromisoformat(success).timestamp() if success else 0,
        )
        waiting = {
            "unclassified": progress["waiting"] - status["scans"]["waiting"],
            "outdated": progress["outdated"],
            "unfetched": status["scans"]["waiting"],
        }
        yield _gauge("backlog_books", "Books that wait for a night", waiting, "reason")
        yield _gauge("predictions", "Stored predictions", status["predictions"], "model")
        accuracy = {name: model[name] for name in ("main_class", "subclass", "accepted_right") if name in model}
        yield _gauge("accuracy_ratio", "The current model's share of held-out books right", accuracy, "measure")
        states = dict.fromkeys((ledger.WRITTEN, ledger.REFUSED, ledger.UNDONE), 0) | ledger.states(db)
        yield _gauge("ledger_entries", "Subjects and identifiers sent to Open Library", states, "state")


def _gauge(name: str, meaning: str, value: Any, label: str | None = None) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"olclassify_{name}", meaning, labels=[label] if label else [])
    for key, own in value.items() if label else [(None, value)]:
        gauge.add_metric([key] if key else [], own)
    return gauge


@router.get("/metrics")
def metrics(library: Current) -> Response:
    return Response(generate_latest(Status(library)), media_type=CONTENT_TYPE_LATEST)
