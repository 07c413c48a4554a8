"""Pictures inside the report, which refers to no other file."""

import base64
import io
from pathlib import Path

from PIL import Image


def thumbnail_url(png: Path, size_px: tuple[int, int], form: str, quality: int) -> str:
    """A data URL in that form, `jpeg` or `webp`. OSError if the picture is gone or damaged."""
    content = io.BytesIO()
    with Image.open(png, formats=["PNG"]) as image:
        image.thumbnail(size_px)
        image.save(content, form, quality=quality)
    return f"data:image/{form};base64,{base64.b64encode(content.getvalue()).decode()}"
