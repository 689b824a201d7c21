"""Finding the table in a text file: its delimiter, its heading and its first row of data."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from fxbss.errors import InputError
from fxbss.recordings.numerals import is_number
from fxbss.recordings.selection import Selection
from fxbss.recordings.source import Column

_SAMPLED_LINES = 50
# A spreadsheet's #N/A or #DIV/0! is a missing sample, so it must not pass for a comment.
_COMMENT = re.compile(r"\s*(?:%|```|#(?!N/A|[A-Z/0]+[!?]|#+[,;\t]))")
_UNIT = re.compile(r"-*|[(\[].*[)\]]|[kmuµμn]?[vs]|secs?|seconds|a\.u\.|counts|h*:?mm:ss.*", re.I)


class Line(NamedTuple):
    number: int
    text: str


@dataclass(frozen=True)
class TextTable:
    delimiter: str  # a space stands for any run of spaces and tabs
    heading: list[Column]  # empty when no line names the columns
    rows: list[Line]
    lines_above: int


def find_table(path: Path, selection: Selection) -> TextTable:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8"
        ) from None
    lines = [
        Line(number, line)
        for number, line in enumerate(text.split("\n"), start=1)
        if number > selection.skip_lines and line.strip(' \t,;"')
    ]
    content = [line for line in lines if not _COMMENT.match(line.text)]
    # The latter half is all data, however long the title.
    latter = content[len(content) // 2 :]
    sample = [line.text for line in latter[:: len(latter) // _SAMPLED_LINES + 1]]
    delimiter = _delimiter(sample, selection)
    sampled = [cells for line in sample if any(map(is_number, cells := split(line, delimiter)))]
    if not sampled:
        example = f", only lines such as {sample[-1][:60]!r}" if sample else ""
        raise InputError(f"{path} holds no rows of numbers{example}")
    width = Counter(map(len, sampled)).most_common(1)[0][0]
    numeric = [
        index
        for index, cells in enumerate(zip_longest(*sampled, fillvalue=""))
        if 2 * sum(map(is_number, cells)) > len(cells)
    ]
    rows = content[_first_row(content, delimiter, numeric, width) :]
    above = [line.text for line in lines if line.number < rows[0].number]
    return TextTable(delimiter, _heading(above, delimiter, width), rows, len(above))


def split(line: str, delimiter: str) -> list[str]:
    """The cells of one line, without the empty ones at its end."""
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    if '"' in line:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = [cell for cell in line.split(delimiter) if cell or delimiter != " "]
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _delimiter(sample: list[str], selection: Selection) -> str:
    def is_common(delimiter: str) -> bool:
        return 2 * sum(delimiter in line for line in sample) > len(sample)

    def share_of_numbers(delimiter: str) -> float:
        cells = [cell for line in sample for cell in split(line, delimiter)]
        return sum(map(is_number, cells)) / max(len(cells), 1)

    if is_common(";"):
        return ";"
    commas_may_delimit = selection.decimal != "comma" or any('"' in line for line in sample)
    present = list(filter(is_common, "\t|," if commas_may_delimit else "\t|"))
    if not present:
        return " "
    best = max(present, key=share_of_numbers)
    # Spaces delimit only if they explain everything: beside a delimiter they belong to a cell.
    has_empty_cells = any("" in split(line, best) for line in sample)
    if not has_empty_cells and share_of_numbers(best) < share_of_numbers(" ") == 1:
        return " "
    return best


def _first_row(lines: list[Line], delimiter: str, numeric: list[int], width: int) -> int:
    """Where the data starts. A damaged first row counts, so that it is reported and not lost."""

    def numbers(cells: list[str]) -> int:
        return sum(is_number(cells[index]) for index in numeric if index < len(cells))

    start = 0
    for index, line in enumerate(lines):
        cells = split(line.text, delimiter)
        if cells and numbers(cells) == len(numeric):
            return start
        is_damaged_row = numbers(cells) > 0 and (len(cells) == width or is_number(cells[0]))
        if not is_damaged_row:
            start = index + 1
    return min(start, len(lines) - 1)


def _heading(above: list[str], delimiter: str, width: int) -> list[Column]:
    rows = [
        [cell.strip("'") for cell in split(line.lstrip("#% "), delimiter)] for line in above[-2:]
    ]
    units: list[str] = []
    if len(rows) == 2 and len(rows[0]) >= width and all(map(_UNIT.fullmatch, rows[1])):
        units = rows.pop()
    # A line with another number of words is a title. A true delimiter is more telling.
    if not rows or len(rows[-1]) < width or (delimiter == " " and len(rows[-1]) > width):
        return []
    return [Column(name, unit) for name, unit in zip_longest(rows[-1], units, fillvalue="")]
