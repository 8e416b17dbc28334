"""Write frames as a GIF or an MP4, and pages as a PDF."""

import contextlib
import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from rosenblatt.errors import InputError
from rosenblatt.visual.drawing.palette import COLOURS, INK, PAPER, TINT


def write_gif(
    frames: Iterable[np.ndarray], seconds: Sequence[float], target: Path, n_classes: int = 2
) -> None:
    palette = _palette(n_classes)
    images = (Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    # Browsers take a delay under 20 ms for 100 ms.
    delays = [max(round(100 * each), 2) * 10 for each in seconds]
    next(images).save(target, "GIF", save_all=True, append_images=images, duration=delays, loop=0)


def _palette(n_classes: int) -> Image.Image:
    """Each ink, fading into each background. With one palette for all frames, nothing flickers."""
    white, ink, *colours = (np.array(to_rgb(name)) for name in ("white", INK, *COLOURS[:2]))
    grounds = [white, *(white + TINT * (colour - white) for colour in colours)]
    fades = [np.linspace(ground, colour, 10) for ground in grounds for colour in (ink, *colours)]
    for further in (np.array(to_rgb(name)) for name in COLOURS[2:n_classes]):
        ground = white + TINT * (further - white)
        fades += [np.linspace(ground, further, 10), np.linspace(ground, ink, 8)]
    shades = np.vstack([*fades, *(np.linspace(ink, colour, 5) for colour in colours), to_rgb(PAPER)])
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.unique((255 * shades).round().astype(np.uint8), axis=0).tobytes())
    return palette


def write_pdf(pages: Iterable[Figure], target: Path) -> None:
    # A style of the user's must neither crop the pages nor darken them.
    with rc_context({"savefig.bbox": None}), PdfPages(target, metadata={"CreationDate": None}) as document:
        for page in pages:
            document.savefig(page, facecolor="white")


def find_ffmpeg() -> str:
    if (program := shutil.which("ffmpeg")) is None:
        raise InputError(
            "MP4 needs the program ffmpeg, which is not on PATH. Install it, or write a .gif or .html file."
        )
    return program


def write_mp4(frames: Iterable[np.ndarray], repeats: Sequence[int], rate: float, target: Path) -> None:
    """Each frame is shown for its number of `repeats`, of which there are `rate` a second."""
    pairs = iter(zip(frames, repeats, strict=True))
    first = next(pairs)
    height, width, _ = first[0].shape
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {rate} -i -"
    options = f"-v error -y {source} -pix_fmt yuv420p -movflags +faststart"
    command = [find_ffmpeg(), *options.split(), str(target)]
    with tempfile.TemporaryFile() as errors:
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors)
        # If ffmpeg gives up, its own message says more than the broken pipe does.
        with contextlib.suppress(BrokenPipeError), ffmpeg:
            assert ffmpeg.stdin is not None
            for frame, count in itertools.chain([first], pairs):
                ffmpeg.stdin.writelines([frame.tobytes()] * count)
        if ffmpeg.wait():
            errors.seek(0)
            said = " ".join(errors.read().decode(errors="replace").split())[-300:]
            raise InputError(f"ffmpeg could not write the video: {said} Write a .gif or .html file instead.")
