"""One job on many files: on this machine's threads, or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

from sgpc.extras import require
from sgpc.jobs.job import Job, Location, Tick
from sgpc.jobs.outcome import FAULTS, Outcome, describe
from sgpc.progress import progress

CONNECT_SECONDS = 10
POLL_SECONDS = 0.2  # On Windows, Ctrl-C does not end a wait.


class Task(NamedTuple):
    work: Callable[[Any, Any, Job, Tick], Outcome]
    source: Location
    other: Location | None  # The output, or the original to verify against.


def run(tasks: list[Task], job: Job, title: str, scheduler: str | None = None) -> list[Outcome]:
    """One outcome for each task, in their order. A task that fails does not stop the rest."""
    sizes = [task.source.stat().st_size + 1 if task.source.exists() else 1 for task in tasks]
    largest_first = sorted(range(len(tasks)), key=lambda index: -sizes[index])
    shares, outcomes, done = [0.0] * len(tasks), {}, 0.0
    with progress(title, sum(sizes)) as report:

        def advance(index: int, share: float) -> None:
            nonlocal done
            done, shares[index] = done + (share - shares[index]) * sizes[index], share
            report(done)

        queue = {index: tasks[index] for index in largest_first}
        finished: Any = _on_dask(queue, job, scheduler) if scheduler else _on_threads(queue, job, advance)
        with closing(finished):
            for index, outcome in finished:
                outcomes[index] = outcome
                advance(index, 1.0)
    return [replace(outcomes[index], source=task.source) for index, task in enumerate(tasks)]


def attempt(task: Task, job: Job, tick: Tick = lambda share: None) -> Outcome:
    try:
        return task.work(task.source, task.other, job, tick)
    except Exception as error:
        return Outcome(task.source, task.other, error=describe(error) if isinstance(error, FAULTS) else repr(error))


def _on_threads(tasks: dict[int, Task], job: Job, advance: Callable[[int, float], None]) -> Iterator[Any]:
    from concurrent.futures import ThreadPoolExecutor, wait

    workers, stopping = max(min(job.threads, len(tasks)), 1), threading.Event()

    def work(index: int) -> tuple[int, Outcome]:
        def tick(share: float) -> None:
            if stopping.is_set():
                raise KeyboardInterrupt
            advance(index, share)

        outcome = attempt(tasks[index], replace(job, threads=max(job.threads // workers, 1)), tick)
        advance(index, 1.0)
        return index, outcome

    pool = ThreadPoolExecutor(workers)
    try:
        for future in [pool.submit(work, index) for index in tasks]:
            while not wait([future], POLL_SECONDS).done:
                pass
            yield future.result()
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)


def _on_dask(tasks: dict[int, Task], job: Job, scheduler: str) -> Iterator[Any]:
    """Workers must see the files under the same absolute paths. Dask gives a lost worker's files to another."""
    distributed = require("distributed", "dask")
    with distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False) as client:
        absolute = [
            [task.work, task.source.absolute(), task.other and task.other.absolute()] for task in tasks.values()
        ]
        parcel = _Parcel(replace(job, threads=1, models=tuple(model.absolute() for model in job.models)))
        futures = client.map(_attempt_on_worker, absolute, job=parcel, pure=False)
        indices = dict(zip(futures, tasks, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):
            index = indices.pop(future)
            try:
                yield index, future.result()
            except Exception as error:  # The file killed several workers, or the scheduler is gone.
                yield index, Outcome(tasks[index].source, error=f"Dask could not finish it: {error!r}")
            future.release()


class _Parcel:
    """Dask takes apart and rebuilds the dataclasses among a task's arguments."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _attempt_on_worker(task: list[Any], job: _Parcel) -> Outcome:
    return attempt(Task(*task), job.job)
