"""A llama.cpp model in a worker process, shared by every agent that names it."""

import itertools
import os
import threading

from nbagent.core.errors import Cancelled, NbagentError
from nbagent.core.events import Event, Listener, Notice, StepStarted
from nbagent.core.model import Model, Reply, Request
from nbagent.models import registry
from nbagent.models.messages import Failed, Loaded
from nbagent.models.notices import say_once
from nbagent.models.process import WorkerDiedError, WorkerProcess
from nbagent.models.server.address import Server

_POLL_SECONDS = 0.05

_models: dict[registry.Source, "LocalModel"] = {}


def local_model(name: str | os.PathLike[str] | None) -> Model:
    source = registry.resolve(name)
    if isinstance(source, Server):
        from nbagent.models.server.model import server_model

        return server_model(source)
    return _default if source is None else _models.setdefault(source, LocalModel(source))


def running_models() -> list["LocalModel"]:
    return [model for model in _models.values() if model.running]


class LocalModel:
    def __init__(self, source: registry.Source) -> None:
        self._source = source
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        self._worker: WorkerProcess | None = None
        self._loaded: Loaded | None = None

    @property
    def running(self) -> tuple[Loaded, int] | None:
        """What is loaded, and the worker's process id."""
        worker, loaded = self._worker, self._loaded
        return (loaded, worker.pid) if worker and loaded and worker.alive else None

    def unload(self) -> None:
        worker, self._worker, self._loaded = self._worker, None, None
        if worker:
            worker.end()

    def _reply(self, request: Request, emit: Listener, cancel: threading.Event) -> Reply:
        while not self._lock.acquire(timeout=_POLL_SECONDS):
            if cancel.is_set():
                raise Cancelled
        try:
            try:
                return self._exchange(request, emit, cancel)
            except WorkerDiedError:
                # Generating has no side effects, so it is safe to do again.
                emit(Notice("The model's process died, and was started again."))
                emit(StepStarted(len(request.turns[-1].steps) + 1))
                return self._exchange(request, emit, cancel)
        except WorkerDiedError as death:
            raise NbagentError(
                f"The model's process died twice ({death}), often a sign of too little memory. "
                "Your variables are intact: free some memory or choose a smaller model."
            ) from death
        finally:
            self._lock.release()

    def _exchange(self, request: Request, emit: Listener, cancel: threading.Event) -> Reply:
        if not (self._worker and self._worker.alive):
            self.unload()
            self._worker = WorkerProcess()
            self._worker.send(self._source)
        worker, number = self._worker, next(self._numbers)
        try:
            worker.send((number, request))
            while not cancel.is_set():
                answered, payload = worker.receive(_POLL_SECONDS) or (number, None)
                if answered != number:
                    continue  # the tail of a cancelled request
                if isinstance(payload, Reply):
                    return payload
                self._handle(payload, emit)
                if request.think and (loaded := self._loaded) and not loaded.can_think:
                    say_once(f"{loaded.name} has no thinking mode, so it answers plainly.", emit)
            raise Cancelled
        except BaseException as stop:
            # A download or a conversion can only be stopped by ending the process.
            if isinstance(stop, WorkerDiedError) or not self._loaded:
                self.unload()
            else:
                worker.send((number, None))
            raise

    def _handle(self, payload: object, emit: Listener) -> None:
        if isinstance(payload, Failed):
            raise NbagentError(payload.message)
        if isinstance(payload, Loaded):
            self._loaded = payload
            if payload.gpu_advice:
                say_once(payload.gpu_advice, emit)
        elif isinstance(payload, Event):
            emit(payload)


class _DefaultModel:
    """Chosen in a worker, which can ask the GPU and the hub, then shared under its own id."""

    def __init__(self) -> None:
        self._chosen: str | None = None

    def _reply(self, request: Request, emit: Listener, cancel: threading.Event) -> Reply:
        if self._chosen is None:
            chooser = LocalModel(None)
            self._chosen = chooser._reply(request, emit, cancel).text
            chooser.unload()
        return local_model(self._chosen)._reply(request, emit, cancel)


_default = _DefaultModel()
