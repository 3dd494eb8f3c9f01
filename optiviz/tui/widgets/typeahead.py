"""Keeps keys in order, so that those typed ahead over a slow link do what they were meant to.

Textual hands a key to the focused widget and goes on to the next at once. A widget's own bindings, such as enter and
backspace, run only when the key has bubbled back to the app, by which time later keys have overtaken it.
"""

import asyncio
from contextlib import suppress
from typing import Any

from textual.app import App
from textual.dom import DOMNode

_PATIENCE_SECONDS = 0.5  # a widget that is being removed may never answer


async def _until_caught_up(node: DOMNode) -> None:
    reached = asyncio.Event()
    if node.call_later(reached.set):
        with suppress(TimeoutError):
            await asyncio.wait_for(reached.wait(), _PATIENCE_SECONDS)


async def finish_earlier_keys(app: App[Any]) -> None:
    """Returns once what they set off has happened, and any screen that they opened is ready."""
    screen = app.screen
    if focused := screen.focused:
        await _until_caught_up(focused)  # with the key itself; the loop then follows the messages that it sent
        for node in focused.ancestors_with_self:
            if node is not app:
                await _until_caught_up(node)
        with suppress(TimeoutError):  # the command palette searches in a worker
            await asyncio.wait_for(_until_workers_end(screen), _PATIENCE_SECONDS)
    while app.screen_stack and not (app.screen is screen and screen.is_mounted):
        screen = app.screen
        await _until_caught_up(screen)


async def _until_workers_end(screen: DOMNode) -> None:
    while any(worker.node is screen and not worker.is_finished for worker in screen.workers):
        await asyncio.sleep(0.001)


async def run_binding_now(app: App[Any], key: str) -> bool:
    """Returns whether the key was bound to anything."""
    active = app.screen.active_bindings.get(key)
    return active is not None and await app.run_action(active.binding.action, active.node)
