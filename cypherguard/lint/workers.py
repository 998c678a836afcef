"""Worker processes that end with the run, however it ends."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
_TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def in_parallel(work: Callable[[_Task], _Result], tasks: Sequence[_Task], count: int) -> Generator[_Result, None, None]:
    """`map(work, tasks)` on `count` processes. Closing the generator stops them at once."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import Pipe

    # The workers leave when this pipe closes, which it also does if this process is killed outright.
    reader, writer = Pipe(duplex=False)
    size = max(1, min(32, len(tasks) // (count * 8)))
    pool = ProcessPoolExecutor(count, initializer=_start_worker, initargs=(reader, writer))
    try:
        batches = [pool.submit(_each, work, tasks[first : first + size]) for first in range(0, len(tasks), size)]
        for batch in batches:
            yield from batch.result()
        pool.shutdown()
    except BrokenExecutor:
        raise OSError("a worker process was killed, perhaps for want of memory") from None
    finally:
        writer.close()
        pool.shutdown()
        reader.close()


def _each(work: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> list[_Result]:
    return [work(task) for task in tasks]


def _start_worker(reader: Connection, writer: Connection) -> None:
    def leave_with_the_run() -> None:
        reader.poll(None)
        os._exit(1)

    # Ctrl-C reaches the workers too. They should end at once and in silence.
    for number in (signal.SIGINT, *_TERMINATIONS):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    writer.close()
    threading.Thread(target=leave_with_the_run, daemon=True).start()


@contextmanager
def termination_as_interrupt() -> Iterator[None]:
    """Treat a request to terminate like Ctrl-C, so that a file that is being written is cleared away."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in _TERMINATIONS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
