"""Keeps the main thread open to signals while the engine works.

Python runs signal handlers on its main thread, and never during a call into C. So the main thread
hands such calls to another thread and waits. Whatever a handler raises, KeyboardInterrupt or not,
cancels the call. No handler is replaced, so those of notebooks and event loops work as ever.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# A signal that reaches another thread does not end the main thread's wait.
POLL_SECONDS = 0.05

_deputy: ThreadPoolExecutor
_chore: ContextVar[Callable[[], None]] = ContextVar("chore", default=lambda: None)


def _appoint_deputy() -> None:
    global _deputy  # noqa: PLW0603
    # It starts a second thread only if a signal handler runs a query during another.
    _deputy = ThreadPoolExecutor(thread_name_prefix="tarn")


_appoint_deputy()
os.register_at_fork(after_in_child=_appoint_deputy)


@contextmanager
def while_waiting(chore: Callable[[], None]) -> Iterator[None]:
    """Has the main thread call `chore` again and again, as long as it waits for the engine."""
    token = _chore.set(chore)
    try:
        yield
    finally:
        _chore.reset(token)


def interruptibly(call: Callable[[], T], cancel: Callable[[], None]) -> T:
    if threading.current_thread() is not threading.main_thread():
        return call()
    try:
        running = _deputy.submit(call)
    except RuntimeError:  # The interpreter is exiting, and starts no more threads.
        return call()
    try:
        while not running.done():
            _chore.get()()
            wait([running], POLL_SECONDS)
    finally:
        while not running.done():  # A cancellation is lost if the call has yet to begin.
            cancel()
            wait([running], POLL_SECONDS)
    return running.result()
