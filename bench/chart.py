"""Draws ratios as bars, in an SVG file."""
from html import escape
from pathlib import Path

from timing import Ratio

LABEL_WIDTH = 400
PIXELS_PER_UNIT = 200
ROW_HEIGHT = 26
TOP = 44


def draw(rows: dict[str, Ratio], file: Path) -> None:
    width = LABEL_WIDTH + PIXELS_PER_UNIT * max(1, *(ratio.median for ratio in rows.values())) + 60
    bottom = TOP + ROW_HEIGHT * len(rows)
    peer = LABEL_WIDTH + PIXELS_PER_UNIT
    parts = ['<rect width="100%" height="100%" fill="white"/>',
             '<text x="10" y="22" font-weight="bold">The time that kiln takes, as a share of its peer\'s. Shorter is better.</text>',
             f'<path d="M{peer} {TOP - 8}V{bottom}" stroke="#555" stroke-dasharray="3"/>',
             f'<text x="{peer}" y="{bottom + 16}" text-anchor="middle">the peer</text>']
    for row, (label, ratio) in enumerate(rows.items()):
        top, length = TOP + ROW_HEIGHT * row, PIXELS_PER_UNIT * ratio.median
        colour = "#2b6cb0" if ratio.median < 1 else "#c05621"
        parts += [f'<text x="{LABEL_WIDTH - 8}" y="{top + 13}" text-anchor="end">{escape(label)}</text>',
                  f'<rect x="{LABEL_WIDTH}" y="{top}" width="{length:.1f}" height="17" fill="{colour}"/>',
                  f'<text x="{LABEL_WIDTH + length + 6:.1f}" y="{top + 13}">{ratio.median:.2f}</text>']
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{bottom + 26}" font-family="sans-serif" font-size="13">'
    file.write_text("\n".join([opening, *parts, "</svg>\n"]))
