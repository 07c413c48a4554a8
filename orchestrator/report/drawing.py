"""Lines, dots and text as SVG and as PDF. Lengths are in points, from the top left corner.

Matplotlib would take longer to import than `compare` takes to run, so only its font is used. The PDF has the
letters as outlines, and so needs no font where it is read or printed.
"""

import functools
import zlib
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fontTools.pens.basePen import BasePen
from fontTools.ttLib import TTFont

from orchestrator.report.wording import printable

Anchor = Literal["start", "middle", "end"]
XY = tuple[float, float]
SHARE_BEFORE_ANCHOR = {"start": 0.0, "middle": 0.5, "end": 1.0}


class Line(NamedTuple):
    """A wide one is a bar."""

    start: XY
    end: XY
    width: float
    colour: str  # #rrggbb


class Dot(NamedTuple):
    centre: XY
    diameter: float
    colour: str


class Text(NamedTuple):
    at: XY  # on the baseline
    text: str
    size: float
    colour: str
    anchor: Anchor = "start"


Shape = Line | Dot | Text


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    shapes: list[Shape]  # from back to front
    title: str


def text_width(text: str, size: float) -> float:
    return size * sum(_glyph(char).width for char in _with_known_letters(text))


def as_svg(drawing: Drawing, comment: str) -> str:
    width, height = f"{drawing.width:g}", f"{drawing.height:g}"
    lines = [
        f"<!-- {comment} -->",
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}" '
        'font-family="DejaVu Sans, Verdana, sans-serif" role="img">',
        f"<title>{_xml_text(drawing.title)}</title>",
        '<rect width="100%" height="100%" fill="#ffffff"/>',
        *map(_svg_element, drawing.shapes),
        "</svg>",
    ]
    return "\n".join(lines) + "\n"


def _svg_element(shape: Shape) -> str:
    match shape:
        case Line((x1, y1), (x2, y2), width, colour):
            return (
                f'<path d="M{x1:.2f} {y1:.2f}L{x2:.2f} {y2:.2f}" stroke="{colour}" stroke-width="{width:g}"/>'
            )
        case Dot((x, y), diameter, colour):
            return f'<circle cx="{x:.2f}" cy="{y:.2f}" r="{diameter / 2:g}" fill="{colour}"/>'
        case Text((x, y), text, size, colour, anchor):
            style = f'font-size="{size:g}" fill="{colour}" text-anchor="{anchor}"'
            return f'<text x="{x:.2f}" y="{y:.2f}" {style}>{_xml_text(text)}</text>'


def _xml_text(text: str) -> str:
    return escape("".join(char if char.isprintable() else _code_point(char) for char in printable(text)))


def as_pdf(drawing: Drawing, comment: str) -> bytes:
    """One page of the drawing's size. The same drawing gives the same bytes."""
    operators = [f"1 0 0 -1 0 {drawing.height:g} cm", *map(_pdf_operators, drawing.shapes)]
    stream = zlib.compress("\n".join(operators).encode(), 1)
    box = f"[0 0 {drawing.width:g} {drawing.height:g}]"
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox {box} /Resources << >> /Contents 4 0 R >>".encode(),
        b"<< /Length %d /Filter /FlateDecode >>\nstream\n%b\nendstream" % (len(stream), stream),
    ]
    body, index = b"%%PDF-1.4\n%%\xe2\xe3\xcf\xd3 %b\n" % comment.encode(), b"0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    size = len(objects) + 1
    trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (size, len(body))
    return body + b"xref\n0 %d\n" % size + index + trailer


def _pdf_operators(shape: Shape) -> str:
    rgb = " ".join(f"{part / 255:.3f}" for part in bytes.fromhex(shape.colour[1:]))
    match shape:
        case Line((x1, y1), (x2, y2), width):
            return f"{rgb} RG {width:g} w 0 J {x1:.2f} {y1:.2f} m {x2:.2f} {y2:.2f} l S"
        case Dot((x, y), diameter):  # a line of next to no length, with round ends
            return f"{rgb} RG {diameter:g} w 1 J {x:.2f} {y:.2f} m {x + 0.01:.2f} {y:.2f} l S"
        case Text((x, y), text, size, _, anchor):
            x -= SHARE_BEFORE_ANCHOR[anchor] * text_width(text, size)
            glyphs = map(_glyph, _with_known_letters(text))
            letters = " ".join(f"{glyph.fill} 1 0 0 1 {glyph.width:.4f} 0 cm" for glyph in glyphs)
            return f"q {rgb} rg {size:g} 0 0 {-size:g} {x:.2f} {y:.2f} cm {letters} Q"


class _Glyph(NamedTuple):
    """At a font size of 1."""

    fill: str  # the PDF operators that paint it
    width: float


class _PdfPen(BasePen):  # type: ignore[misc]
    def __init__(self, glyphs: Any, scale: float) -> None:
        super().__init__(glyphs)
        self._scale = scale
        self.operators: list[str] = []

    def _add(self, operator: str, *points: XY) -> None:
        self.operators += [*(f"{value * self._scale:.4f}" for point in points for value in point), operator]

    _moveTo = functools.partialmethod(_add, "m")
    _lineTo = functools.partialmethod(_add, "l")
    _curveToOne = functools.partialmethod(_add, "c")
    _closePath = functools.partialmethod(_add, "h")


@functools.cache
def _font() -> tuple[dict[int, str], Any, float]:
    """The glyphs' names by code point, the glyphs by name, and the size of their unit."""
    from matplotlib import get_data_path  # here, so that a command that draws nothing does not wait for it

    font = TTFont(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    return font.getBestCmap(), font.getGlyphSet(), 1 / font["head"].unitsPerEm


@functools.cache
def _glyph(char: str) -> _Glyph:
    names, glyphs, scale = _font()
    glyph, pen = glyphs[names[ord(char)]], _PdfPen(glyphs, scale)
    glyph.draw(pen)
    return _Glyph(" ".join([*pen.operators, "f"]) if pen.operators else "", glyph.width * scale)


def _with_known_letters(text: str) -> str:
    return "".join(char if ord(char) in _font()[0] else _code_point(char) for char in printable(text))


def _code_point(char: str) -> str:
    return f"[U+{ord(char):04X}]"
