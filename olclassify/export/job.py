"""One run of edits to Open Library: within the cap, resumed after a crash, and stopped when the site blocks it."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from olclassify.errors import Error, InputError, ServiceError, describe
from olclassify.export.changes import WRITTEN, Blocked, Change, NothingToAdd, Unwritable
from olclassify.export.editing import Edit, Editor
from olclassify.export.reconciling import reconcile
from olclassify.files import locked
from olclassify.progress import Progress, log
from olclassify.services.openlibrary.bot import Bot
from olclassify.settings import Settings
from olclassify.store import Database, alerts, ledger, runs, state

UNAPPROVED_WORKS = 100  # Open Library's rule for a bot that it has not reviewed
CAPPED = (
    f"Stopped at the {UNAPPROVED_WORKS} works that a bot may edit until Open Library approves it; see 'bot_approval'"
)
MAX_BLOCKED = 10  # writes in a row; then it is the site, and not the works
_LAST_WRITE_SECONDS = 5  # no record is begun this close to the deadline

Due = TypeVar("Due")


class Job(Generic[Due]):
    """A subclass says what is due, and how each of those becomes an edit."""

    kind = ""  # only a job of the same kind resumes a run

    def __init__(self, db: Database, settings: Settings, limit: int) -> None:
        self._db, self._settings, self._limit = db, settings, limit
        self.run: str | None = None
        self.is_capped = False  # it stopped at the records that an unapproved bot may edit

    def _due(self) -> Sequence[Due]:
        raise NotImplementedError

    def _target(self, due: Due) -> int:
        """Return the record's id as the ledger has it."""
        raise NotImplementedError

    def _plan_live(self, bot: Bot, due: Due) -> tuple[Change, Edit]:
        """Read the record as it stands, and return the change to it. Raises Unwritable."""
        raise NotImplementedError

    def _entries(self, due: Due) -> list[ledger.Entry]:
        """Return the ledger entries for what is due, by the stored copy of the record."""
        raise NotImplementedError

    def _refuse(self, due: Due, reason: str, days: int = ledger.RETRY_DAYS) -> None:
        """Note that the record is not to be tried again for some days."""
        ledger.save(self._db, self._entries(due), state=ledger.REFUSED, note=reason, retry=runs.days_from_today(days))

    def preview(self, offline: bool = False) -> Iterator[Change]:
        """Yield what `apply` would do."""
        raise NotImplementedError

    def apply(self, deadline: float = math.inf) -> Iterator[Change]:
        """Write until the limit, the cap or the deadline, and yield each change."""
        db = self._db
        if state.DEMO.get(db):
            raise InputError("The demo's books are made up, and cannot be written to Open Library")
        with locked(self._settings.home, "export", wait=2):
            bot = Bot(self._settings, deadline)
            # An export that died goes on under its own name, so that one undo takes back all of it.
            died = [
                run.id for run in runs.latest(db, "export") if run.outcome == runs.RUNNING and run.settings == self.kind
            ]
            if not (died or ledger.in_doubt(db)) and self._reached_cap():
                return
            earlier = alerts.raised(db)
            self.run = run = died[0] if died else runs.start(db, "export", self.kind)
            try:
                account = bot.log_in()
                editor = Editor(db, bot)
                editor.recover_all()
                reconcile(db, bot, account)
                if due := self._due():
                    log.info("Export %s %s", run, "resumes" if died else "starts")
                yield from self._write_all(bot, editor, due, deadline)
            except Error as error:
                runs.finish(db, run, describe(error))
                raise ServiceError(f"Export {run} stopped: {describe(error)}") from error
            runs.finish(db, run)
            if not ledger.of_run(db, run):
                runs.forget(db, run)
                alerts.dismiss_export(db)  # an earlier failure is over
                self.run = None
            alerts.raise_new(db, earlier)

    def _reached_cap(self) -> bool:
        self.is_capped = not self._settings.bot_approval and ledger.works_written(self._db) >= UNAPPROVED_WORKS
        return self.is_capped

    @property
    def written(self) -> int:
        """How many records this run has written, before any crash too."""
        return len({e.written_to for e in ledger.of_run(self._db, self.run or "") if e.state == ledger.WRITTEN})

    def _write_all(self, bot: Bot, editor: Editor, due: Sequence[Due], deadline: float) -> Iterator[Change]:
        left = self._limit - self.written
        progress = Progress("Writing", unit="records")
        # A block is a fact about a record once a later write goes through, or if no other explains it on a second day.
        blocked: list[tuple[Due, str]] = []
        new = 0  # those of them that were not blocked on an earlier day
        for one in due:
            if left <= 0 or new == MAX_BLOCKED or self._reached_cap() or time.time() > deadline - _LAST_WRITE_SECONDS:
                break
            earlier = {e.note for e in ledger.touching(self._db, self._target(one)) if e.time < runs.today()}
            try:
                change = self._write(bot, editor, one)
            except Unwritable as reason:
                change = Change.of(self._target(one), str(reason))
                if isinstance(reason, Blocked):
                    self._refuse(one, change.outcome, days=0)
                    blocked.append((one, change.outcome))
                    new += change.outcome not in earlier
                elif not isinstance(reason, NothingToAdd):
                    self._refuse(one, change.outcome)
            if change.outcome == WRITTEN:
                left = left - 1
                new = 0
                while blocked:
                    self._refuse(*blocked.pop())
            progress.advance()
            yield change
        if new > 1 or (new and not self.written):
            raise ServiceError(f"The last {len(blocked)} records were all {blocked[-1][1]}; they stay due")
        if not new:
            for refused in blocked:
                self._refuse(*refused)

    def _write(self, bot: Bot, editor: Editor, due: Due) -> Change:
        planned: list[tuple[Change, Edit]] = []

        def plan() -> Edit:
            planned.append(self._plan_live(bot, due))
            return planned[-1][1]

        raced = editor.send(plan)
        change = planned[-1][0]
        id = planned[-1][1].entries[0].written_to
        change.outcome, change.raced = WRITTEN, raced
        if raced and not any(e.state == ledger.WRITTEN and e.run == self.run for e in ledger.touching(self._db, id)):
            return Change.of(id, "deleted, merged or made another book while we wrote", raced=raced)
        return change
