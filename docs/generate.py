"""Remakes the generated parts of the manual: python -m docs.generate"""

import asyncio
import os
import re
import tempfile
from itertools import groupby
from pathlib import Path

from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

import optiviz
from optiviz.charts.braille import BRAILLE
from optiviz.charts.cells import Cells
from optiviz.charts.palette import DARK
from optiviz.limits import LIMITS
from optiviz.optimizers import catalogue
from optiviz.optimizers.schedules import KINDS
from optiviz.player.editor import edit_scenario
from optiviz.player.session import Session, follow
from optiviz.problems.surface.named import SURFACES
from optiviz.record.source import Capability
from optiviz.scenario.library import lessons
from optiviz.scenario.runs import settings_text
from optiviz.scenario.tables import NETWORK_PANELS, SURFACE_PANELS
from optiviz.sources.opening import open_logged
from optiviz.text import point
from optiviz.tui.actions import ACTIONS
from optiviz.tui.app import OptivizApp
from optiviz.tui.panels.registry import PANELS
from optiviz.tui.screens.basin_map import BasinMap
from optiviz.tui.screens.settings_map import SettingsMap
from optiviz.tui.widgets.keys import Action

DOCS = Path(__file__).parent
RECORDING_PANELS = (
    "loss", "norms", "inspector", "accuracy", "rate", "gradient", "norm-curve", "layers", "step-time", "console"
)  # fmt: skip
WIDTH = 10
HEIGHT = 20
WHERE = {
    Capability.STEERING: " (live scripts)",
    Capability.CONSOLE: " (recordings)",
    Capability.SURFACE: " (surfaces)",
    Capability.LAYERS: " (networks)",
    Capability.LOGGED: " (recordings and logs)",
    SettingsMap: " (settings map)",
    BasinMap: " (basin map)",
}


def table(headings: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [headings, ["---"] * len(headings), *rows])


def where(action: Action) -> str:
    if Capability.LAYERS in action.needs and Capability.LOGGED in action.needs:
        return " (recordings)"
    if action.needs == (Capability.LAYERS,):
        return " (networks and recordings)"
    return "".join(WHERE.get(condition, "") for condition in (*action.needs, action.screen))


def keys() -> str:
    parts = []
    for group, actions in groupby(ACTIONS, key=lambda action: action.group):
        rows = [[" ".join(f"`{key}`" for key in a.keys), a.text + where(a)] for a in actions]
        parts.append(f"### {group}\n\n" + table(["Key", "Does"], rows))
    return "\n".join(parts)


def tables() -> dict[str, str]:
    rules = {name: catalogue.built_in(name) for name in catalogue.NAMES}
    kinds = {"surfaces": SURFACE_PANELS, "networks": NETWORK_PANELS, "recordings": RECORDING_PANELS}
    return {
        "keys": keys(),
        "panels": table(
            ["Panel", "Shows", "On"],
            [[f"`{n}`", p.about, ", ".join(k for k in kinds if n in kinds[k])] for n, p in PANELS.items()],
        ),
        "optimizers": table(
            ["Name", "What it does", "Settings and defaults", "Source"],
            [[f"`{n}`", r.summary, f"`{settings_text(r.settings)}`", r.citation] for n, r in rules.items()],
        ),
        "schedules": table(
            ["Kind", "Settings and defaults"],
            [[f"`{n}`", f"`{settings_text(d).replace('None', 'budget')}`" if d else ""] for n, d in KINDS.items()],
        ),
        "surfaces": table(
            ["Name", "Formula", "Start"], [[f"`{n}`", f"`{s.formula}`", point(s.start)] for n, s in SURFACES.items()]
        ),
        "limits": table(["What", "At most"], [[what, f"{most:,}"] for what, most in LIMITS.items()]),
        "lessons": table(["Lesson", "About"], [[f"`{lesson.name}`", lesson.summary] for lesson in lessons()]),
    }


def with_current_tables(page: str) -> str:
    current = tables()
    return re.sub(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", lambda m: m[1] + current[m[2]] + m[3], page, flags=re.S)


def painted(cells: Cells) -> Image.Image:
    """Draws braille and blocks itself, as terminals do."""
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans Mono"), 16)
    image = Image.new("RGB", (cells.width * WIDTH, cells.height * HEIGHT))
    pen = ImageDraw.Draw(image)
    for row in range(cells.height):
        for column, (code, fg, bg) in enumerate(cells.data[:, row].T.tolist()):
            x = column * WIDTH
            y = row * HEIGHT
            ink = f"#{fg & 0xFFFFFF:06x}"
            pen.rectangle((x, y, x + WIDTH, y + HEIGHT), f"#{bg:06x}")
            if code >> 8 == BRAILLE >> 8:
                for bit, (across, down) in enumerate([(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]):
                    if code >> bit & 1:
                        pen.circle((x + 2 + 5 * across, y + 2 + 5 * down), 1.5, ink)
            elif chr(code) in "▀█":
                pen.rectangle((x, y, x + WIDTH, y + (HEIGHT if chr(code) == "█" else HEIGHT // 2 - 1)), ink)
            else:
                pen.text((x, y), chr(code), ink, font)
    return image


def with_footer(app: OptivizApp) -> Cells:
    cells = Cells.blank(*app.size, DARK)
    cells.paste(app.screen.canvas.cells)
    row = cells.height - 1
    cells.bg[row] = DARK.bar
    for key in app.screen.query("FooterKey"):
        end = cells.write(key.region.x, row, key.key_display, DARK.accent)
        cells.write(end + 1, row, key.description, DARK.muted)
    return cells


async def take_picture(session: Session, size: tuple[int, int], keys: list[str], name: str) -> None:
    app = OptivizApp(session)
    app.palette = DARK  # whatever colours this terminal has
    async with app.run_test(size=size) as pilot:
        await pilot.press(*keys)
        await pilot.pause(0.5)
        painted(with_footer(app)).save(DOCS / name, optimize=True)


def train_a_transformer() -> None:
    """A deep, narrow one, which gets one bad batch."""
    import torch

    torch.manual_seed(0)
    model = torch.nn.ModuleDict({"embed": torch.nn.Embedding(40, 32)})
    layers = (torch.nn.TransformerEncoderLayer(32, 2, 128, 0, batch_first=True, norm_first=True) for _ in range(24))
    model.update(
        {"blocks": torch.nn.Sequential(*layers), "norm": torch.nn.LayerNorm(32), "head": torch.nn.Linear(32, 40)}
    )
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=600, pct_start=0.1)
    for step in range(1, 601):
        tokens = outputs = torch.randint(40, (16, 16))
        for part in model.values():
            outputs = part(outputs)
        targets = torch.where(torch.rand(16, 16) < (1 if step == 330 else 0.03), tokens.flip(0), tokens)
        loss = torch.nn.functional.cross_entropy(outputs.transpose(1, 2), targets)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 50 == 0:
            print(f"step {step}: loss {loss:.4f}")


async def picture_of_a_recording() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        with optiviz.recording(Path(folder, "train.optiviz")):
            train_a_transformer()
        source = open_logged([Path(folder, "train.optiviz")])
        source.title = "train.py"
        source.may_grow = False
        await take_picture(follow(source), (140, 48), [], "watching.png")


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(with_current_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
    lesson = edit_scenario(optiviz.build("momentum"))
    asyncio.run(take_picture(lesson, (120, 32), ["down", *"g120", "enter"], "screenshot.png"))
    asyncio.run(picture_of_a_recording())
    optiviz.save("rosenbrock", DOCS / "race.gif")
