"""Things that a person must look at. Health stays bad until they are acknowledged."""

from olclassify.errors import ServiceError
from olclassify.store import ledger, runs, state
from olclassify.store.database import Database


def raised(db: Database) -> list[str]:
    return state.ALERTS.get(db)


def add(db: Database, message: str) -> None:
    state.ALERTS.put(db, list(dict.fromkeys([*raised(db), message])))


def raise_new(db: Database, earlier: list[str]) -> None:
    """Fail a command that has added an alert."""
    if new := [alert for alert in raised(db) if alert not in earlier]:
        raise ServiceError(f"{'; '.join(new)}. Mend it by hand, and then run 'olclassify acknowledge'")


def current(db: Database, is_exporting: bool) -> list[str]:
    """Return the alerts that were raised, and the failure of the last export unless a later one has succeeded."""
    found = raised(db)
    for run in runs.latest(db, "export"):
        has_failed = run.outcome == runs.FAILED or (run.outcome == runs.RUNNING and not is_exporting)
        if has_failed and run.id != state.EXPORT_ACKNOWLEDGED.get(db):
            found.append(f"Export {run.id}: {run.problem or 'it was interrupted, and the next export resumes it'}")
    return found


def unsettled(db: Database) -> list[str]:
    """Return a problem while an edit's reply is lost. It may have replaced a person's, so it cannot be acknowledged."""
    keys = sorted({ledger.key_of(entry.work) for entry in ledger.in_doubt(db)})
    return [f"The edit to {key} got no reply; the next run or export that has the keys checks it" for key in keys]


def dismiss_export(db: Database) -> None:
    """Note that the last recorded export needs no more attention."""
    state.EXPORT_ACKNOWLEDGED.put(db, next((run.id for run in runs.latest(db, "export")), None))


def acknowledge(db: Database) -> None:
    dismiss_export(db)
    state.ALERTS.put(db, [])
