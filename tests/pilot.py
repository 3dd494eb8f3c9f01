"""Drives the TUI through Textual's Pilot."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from textual import events
from textual.keys import _character_to_key

import optiviz
from optiviz.player.editor import edit_scenario
from optiviz.player.session import Session
from optiviz.record.source import Source
from optiviz.tui.app import OptivizApp
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.stage import top_stage


class User:
    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot

    @property
    def player(self):
        return next(screen for screen in reversed(self.app.screen_stack) if isinstance(screen, Player))

    @property
    def session(self):
        return self.player.session

    @property
    def cells(self):
        return top_stage(self.app).canvas.cells

    @property
    def text(self):
        """Of the picture, under any dialog."""
        return str(self.cells)

    @property
    def screen_text(self):
        """With Textual's own widgets."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause()

    async def answer(self, text):
        self.app.screen.input.value = text
        await self.pilot.pause()
        await self.press("enter")

    async def until(self, wanted):
        holds = wanted if callable(wanted) else lambda: wanted in self.text or wanted in self.screen_text
        for _ in range(3000):
            if holds():
                return
            await asyncio.sleep(0.02)
        pytest.fail(f"never saw {wanted!r} in:\n{self.screen_text}")

    def _is_only_playing(self, stage):
        return isinstance(stage, Player) and stage.session.playback.playing and not stage.is_incomplete

    async def settle(self):
        """Until nothing is left to compute or to draw. Playback may go on."""
        stage = top_stage(self.app)
        stage.wake()
        await self.until(lambda: stage.is_still or self._is_only_playing(stage))
        await self.pilot.pause()


def key_event(key):
    """As a terminal would send it."""
    return events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, None)


def app_for(source, markers="braille", **options):
    """Paused, on a source or on anything that `optiviz.build` takes; with None, on the picker."""
    if source is None:
        return OptivizApp(markers=markers)
    session = Session(source) if isinstance(source, Source) else edit_scenario(optiviz.build(source, **options))
    return OptivizApp(session, markers)


@asynccontextmanager
async def opened(source, size=(80, 24), markers="braille", settles=True, **options):
    app = app_for(source, markers, **options)
    try:
        async with app.run_test(size=size) as pilot:
            user = User(app, pilot)
            if settles:
                await user.settle()
            yield user
    finally:
        app.close_jobs()
