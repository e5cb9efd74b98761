"""Background tasks that are not awaited."""

import asyncio
from collections.abc import Coroutine


def spawn_task(coroutine: Coroutine[None, None, None], tasks: set[asyncio.Task[None]]) -> None:
    """Run `coroutine` in a task, which `tasks` holds until it finishes."""
    task = asyncio.create_task(coroutine)
    tasks.add(task)
    task.add_done_callback(tasks.discard)
    task.add_done_callback(raise_task_exception)


def raise_task_exception(task: asyncio.Task[None]) -> None:
    """As a done callback, pass the exception of `task` to the event loop's exception handler."""
    if not task.cancelled():
        task.result()
