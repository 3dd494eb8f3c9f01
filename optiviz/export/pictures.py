"""Still pictures and animations, with no display needed."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
import numpy as np
from PIL import Image

from optiviz.export.slide import STYLE, Slide
from optiviz.record.source import Source

FRAMES = 150
_FRAME_MILLISECONDS = 60
_LAST_FRAME_MILLISECONDS = 2500


@contextmanager
def _drawing() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(), np.errstate(all="ignore"):  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def picture(source: Source, step: int, kind: str) -> bytes:
    out = io.BytesIO()
    with _drawing():
        slide = Slide(source, step, dpi=150)
        slide.go_to(step)
        slide.figure.savefig(out, format=kind)
    return out.getvalue()


def animation(source: Source, last: int) -> bytes:
    """Begins slowly, where runs change fastest. The backdrop is drawn once."""
    count = min(FRAMES, last + 1)
    skipped = np.linspace(0, 1, count) ** 2 * (last + 1 - count)
    steps = np.arange(count) + np.rint(skipped).astype(int)
    with _drawing():
        slide = Slide(source, last, dpi=70)
        backdrop = slide.canvas.copy_from_bbox(slide.figure.bbox)

        def frame(step: int) -> Image.Image:
            slide.canvas.restore_region(backdrop)
            slide.go_to(step)
            for artist in slide.moving:
                slide.figure.draw_artist(artist)
            return Image.fromarray(np.asarray(slide.canvas.buffer_rgba())).convert("RGB")

        colours = frame(last).quantize(255, Image.Quantize.MEDIANCUT)
        first, *others = (frame(step).quantize(palette=colours, dither=Image.Dither.NONE) for step in steps.tolist())
    out = io.BytesIO()
    durations = [_FRAME_MILLISECONDS] * len(others) + [_LAST_FRAME_MILLISECONDS]
    first.save(out, "GIF", save_all=True, append_images=others, duration=durations, loop=0, optimize=False)
    return out.getvalue()
