"""Draws the README's picture from a run of the tour.

    examples/tour/run < /dev/null | python3 examples/tour/picture.py > examples/tour/drain.svg
"""

import html
import re
import sys
import textwrap

COLUMNS, LETTER_WIDTH, LINE_HEIGHT, MARGIN = 118, 7.9, 18, 16
LEFT_OUT = re.compile(r"\[\d+/\d+\]|note: |Saved |Server |\$ sed |$")
COLOURS = {"$ ": "#7ee787", "# ": "#8b949e", "error": "#ff7b72", "  kills-queries": "#ff7b72", "Stage": "#79c0ff"}


def main() -> None:
    tour = sys.stdin.read()
    if "# That is all." not in tour:
        sys.exit("the tour has not come to its end")
    change = tour.split("## A change under load")[1].split("\n## ")[0]
    rows = []
    for line in change.splitlines():
        if not LEFT_OUT.match(line):
            colour = next((colour for start, colour in COLOURS.items() if line.startswith(start)), "#e6edf3")
            rows += [(colour, part) for part in textwrap.wrap(line, COLUMNS, subsequent_indent="    ")]
    width, height = round(COLUMNS * LETTER_WIDTH) + 2 * MARGIN, len(rows) * LINE_HEIGHT + 2 * MARGIN
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="monospace" font-size="13">')
    print('<rect width="100%" height="100%" rx="8" fill="#0d1117"/>')
    for index, (colour, text) in enumerate(rows):
        # A browser would run plain spaces together.
        text = html.escape(text).replace(" ", "\N{NO-BREAK SPACE}")
        print(f'<text x="{MARGIN}" y="{MARGIN + 13 + index * LINE_HEIGHT}" fill="{colour}">{text}</text>')
    print("</svg>")


main()
