"""From predictions to what the server shows, and to Open Library."""

import time
from typing import Any

from olclassify.errors import ServiceError
from olclassify.export import writing
from olclassify.listing import relisting
from olclassify.similar import index, profiling, site
from pipelines.base import ANALYSER, Counts, ShardStep, Step
from pipelines.classifying import RECORDS_PER_TEXT, ClassifyRecords, ClassifyTexts

_MIN_EXPORT_SECONDS = 15


class PlanListings(Step):
    stage, title = "plan", "Choosing the books to list"

    def requires(self) -> list[Any]:
        return [*ClassifyTexts.all_of(self), *ClassifyRecords.all_of(self)]

    def work(self) -> Counts:
        self.plan(ListBooks.stage, relisting.plan(self.db, self.curator, None, is_run=True), RECORDS_PER_TEXT)
        return None


class ListBooks(ShardStep):
    stage, title = "list", "Listing books"

    def work(self) -> Counts:
        return relisting.list_works(self.db, self.curator, self.books(), self.deadline(1))


class PlanProfiles(Step):
    stage, title = "plan", "Choosing the texts to profile"

    def requires(self) -> list[ShardStep]:
        return ListBooks.all_of(self)

    def work(self) -> Counts:
        self.plan(MakeProfiles.stage, profiling.plan(self.db, self.settings))
        return None


class MakeProfiles(ShardStep):
    stage, title = "profile", "Profiling texts"
    libraries = (ANALYSER,)

    def work(self) -> Counts:
        return profiling.make_profiles(self.db, self.settings, self.books(), self.deadline(1))


class BuildIndex(Step):
    stage, title = "index", "Indexing books"

    def requires(self) -> list[ShardStep]:
        return MakeProfiles.all_of(self)

    def work(self) -> Counts:
        counts = index.update(self.db, self.home, self.deadline(1))
        self.plan(FindNeighbours.stage, site.plan(self.db, self.home, self.curator.blocklist))
        return counts


class FindNeighbours(ShardStep):
    stage, title = "neighbours", "Finding similar books"

    def work(self) -> Counts:
        return site.write_lists(self.db, self.home, self.curator, self.books(), self.deadline(1))


class Publish(Step):
    stage, title = "publish", "Publishing"
    non_fatal_errors = (ServiceError,)

    def requires(self) -> list[ShardStep]:
        return FindNeighbours.all_of(self)

    def work(self) -> Counts:
        site.publish(self.db, self.home)
        if not self.settings.nightly_export:
            return None
        return writing.export_nightly(
            self.db, self.settings, max(self.service_deadline(1), time.time() + _MIN_EXPORT_SECONDS)
        )
