"""A thumbnail of each camera's first frame, so that a dead renderer is seen and not just scored."""

from __future__ import annotations

import re
import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from routekit.episode.frame_facts import FirstFrame

FOLDER_NAME = "first_frames"
FLAG_WORDS = "began with a"  # in the flag of an episode with a faulty frame
_MAX_SIDE_PX = 400
_FLAT_SPREAD = 4  # levels between the 1st and the 99th percentile, in every channel
_WHITE_LEVEL = 250


def save_first_frames(images: dict[str, NDArray[np.uint8]], folder: Path) -> list[FirstFrame]:
    """Save a thumbnail of each BGRA image. `images` is by sensor id."""
    saved = []
    for number, (name, image) in enumerate(images.items()):
        rgb = shrunk(image, _MAX_SIDE_PX)
        file = f"{FOLDER_NAME}/{number}-{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:60]}.png"
        (folder / FOLDER_NAME).mkdir(exist_ok=True)
        (folder / file).write_bytes(png(rgb))
        saved.append(FirstFrame(id=name, file=file, fault=fault_of(rgb)))
    return saved


def fault_of(rgb: NDArray[np.uint8]) -> str | None:
    low, high = np.percentile(rgb, (1, 99), axis=(0, 1))
    if low.min() >= _WHITE_LEVEL:
        return "saturated"
    return "blank" if (high - low).max() < _FLAT_SPREAD else None


def shrunk(bgra: NDArray[np.uint8], max_side_px: int) -> NDArray[np.uint8]:
    """A smaller copy of a BGRA image, as RGB."""
    stride = -(-max(bgra.shape[:2]) // max_side_px)
    return bgra[::stride, ::stride, 2::-1]


def png(rgb: NDArray[np.uint8]) -> bytes:
    """Encode an RGB array as PNG by hand, since an agent's environment may have no imaging library."""
    height, width = rgb.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # 8 bits, RGB
    steps = np.diff(rgb, axis=1, prepend=np.uint8(0))  # PNG's filter 1: each pixel less its left neighbour
    rows = zlib.compress(b"".join(b"\1" + row.tobytes() for row in steps), level=3)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (b"IHDR" + header, b"IDAT" + rows, b"IEND")
    )
