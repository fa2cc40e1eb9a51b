"""The state shared between requests: configuration, results and the worker."""

import asyncio
from typing import Any
from weakref import WeakKeyDictionary

from luck_ls.ide.result_tracker import QueryOptions, QuerySnapshot, TrackedFile
from luck_ls.ide.workspace import read_disk_version
from luck_ls.server.configuration import Configuration, StrategyResolver
from luck_ls.server.documents import Document, Documents
from luck_ls.server.jobs.command import Inspection
from luck_ls.server.worker.client import JobListeners, Worker
from luck_ls.server.worker.messages import Job, JobRequest
from luck_ls.typecheck.checker import CheckedModule

CANCEL_PERMANENTLY = "permanent"
"""The cancellation message that prevents a background task from being scheduled again."""


class Session:
    def __init__(self, documents: Documents) -> None:
        self.configuration = Configuration()
        self.strategies = StrategyResolver()
        self.worker = Worker()
        self.inspections: list[Inspection] = []
        self.commands: dict[asyncio.Task[Any], int | str] = {}
        """The commands that are running or queued, each with its progress token."""
        self.background_task: asyncio.Task[None] | None = None
        """The running background task. Any command preempts it."""
        self._documents = documents
        self._files: WeakKeyDictionary[Document, TrackedFile] = WeakKeyDictionary()

    @property
    def conditions(self) -> QueryOptions:
        strategy = self.strategies.current
        if strategy is None:
            return QueryOptions(self.configuration.settings, None)
        file = self.strategies.get_path(strategy)
        return QueryOptions(
            self.configuration.settings,
            self.strategies.make_loadable(strategy),
            file and read_disk_version(file),
        )

    def get_tracked_file(self, checked: CheckedModule) -> TrackedFile:
        """The results of a file's queries. They are retained only for an open document."""
        document = self._documents.find_by_source(checked.source)
        file = self._files.get(document) if document else None
        if file is None:
            file = TrackedFile(checked, self.conditions)
            if document:
                self._files[document] = file
        file.update_module(checked, self.conditions)
        return file

    def get_open_files(self) -> dict[str, TrackedFile]:
        """The results of each open document, by URI."""
        documents = self._documents
        return {
            document.uri: self.get_tracked_file(documents.get_module(document.uri))
            for document in documents.open_documents
        }

    async def run[T](
        self,
        snapshot: QuerySnapshot,
        job: Job[T],
        timeout: float,
        listeners: JobListeners,
        *,
        is_resumable: bool = False,
    ) -> T:
        """Run a job on a query in the worker. It raises `CommandError`."""
        sources, settings = tuple(snapshot.checked.sources), snapshot.key.options.settings
        request = JobRequest(sources, snapshot.text, settings, timeout, job, is_resumable)
        value: T = await self.worker.run(request, self.configuration.memory, listeners)
        return value

    def cancel_background_task(self, *, permanently: bool = False) -> None:
        if self.background_task is not None:
            self.background_task.cancel(CANCEL_PERMANENTLY if permanently else None)
