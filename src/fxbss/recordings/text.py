"""Delimited text, read whole."""

import csv
from collections import Counter
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import numpy as np

from fxbss.errors import InputError
from fxbss.recordings.layout import is_channels_first
from fxbss.recordings.numerals import fits, is_number, value_of
from fxbss.recordings.source import Column, Floats, Request, Source, Track, Units, blocks_of
from fxbss.recordings.text_table import TextTable, find_table, split


def open_source(path: Path, request: Request) -> Source:
    notes: list[str] = []
    decimal = request.selection.decimal
    try:
        table = find_table(path, request.selection)
        if table.lines_above > bool(table.heading):
            notes.append(f"{path}: the samples start on line {table.rows[0].number}")
        columns, values = _read_plain(table, decimal) or _read_cells(table, decimal, path, notes)
    except csv.Error as error:
        raise InputError(f"cannot read {path} as delimited text: {error}") from None
    if _may_start_with_column_numbers(table):
        line = table.rows[0].number
        notes.append(f"{path}: took line {line} as a sample; if it is a heading, use --skip-lines")
    may_be_transposed = request.selection.layout or not table.heading
    if may_be_transposed and is_channels_first(values.shape, path, request, notes):
        if faults := [column.fault for column in columns if column.fault]:
            raise InputError(faults[0])
        columns, values = [Column()] * len(values), values.T

    def take(indices: list[int]) -> Track:
        return Track(path, len(values), Units.UNSTATED, blocks_of(values[:, indices]))

    return Source(path, columns, take, notes)


def _may_start_with_column_numbers(table: TextTable) -> bool:
    """pandas heads unnamed columns with 0, 1, 2..., which could also be a sample."""
    cells = split(table.rows[0].text, table.delimiter)
    return not table.heading and len(cells) > 1 and cells == list(map(str, range(len(cells))))


def _read_plain(table: TextTable, decimal: str | None) -> tuple[list[Column], Floats] | None:
    """The quick way, for a full table of finite numbers that can be read in one way only."""
    if table.delimiter not in ", " or decimal == "comma":
        return None
    try:
        lines = (row.text for row in table.rows)
        values = np.loadtxt(
            lines, delimiter=table.delimiter.strip() or None, comments=None, ndmin=2
        )
    except ValueError:
        return None
    columns = table.heading or [Column()] * values.shape[1]
    is_plain = len(columns) == values.shape[1] and np.isfinite(values).all()
    return (columns, values) if is_plain else None


def _read_cells(
    table: TextTable, decimal: str | None, path: Path, notes: list[str]
) -> tuple[list[Column], Floats]:
    """Read cell by cell. Columns without numbers go; a bad cell spoils only its own column."""
    rows = [split(row.text, table.delimiter) for row in table.rows]
    _check_widths(table, rows, path)
    decimal = decimal or _decimal_mark(table, rows, path)
    columns, series = [], []
    by_column = zip_longest(*rows, fillvalue="")
    for index, (column, cells) in enumerate(zip_longest(table.heading, by_column)):
        column, cells = column or Column(), cells or ("",)
        place = f"column {index + 1}" + (f" ({column.name})" if column.name else "")
        if not any(map(is_number, cells)):
            example = next(filter(None, cells), None)
            holds = f"holds text such as {example!r}" if example else "is empty"
            notes.append(f"{path}: left out {place}, which {holds}")
            continue
        values = np.array([value_of(cell, decimal) for cell in cells])
        if not (finite := np.isfinite(values)).all():
            row = int(finite.argmin())
            fault = _describe_fault(cells[row], decimal, is_first_row=row == 0)
            column = replace(
                column, fault=f"{path}, line {table.rows[row].number}, {place}: {fault}"
            )
        columns.append(column)
        series.append(values)
    return columns, np.column_stack(series)


def _check_widths(table: TextTable, rows: list[list[str]], path: Path) -> None:
    usual = max(Counter(map(len, rows)).most_common(1)[0][0], len(table.heading))
    for line, cells in zip(table.rows, rows, strict=True):
        # Between spaces a missing value leaves no gap, so its column cannot be known.
        has_lost_a_cell = table.delimiter == " " and len(cells) < usual
        if has_lost_a_cell or any(map(is_number, cells[usual:])):
            raise InputError(
                f"{path}, line {line.number} has {len(cells)} values where the table has {usual}"
            )


def _decimal_mark(table: TextTable, rows: list[list[str]], path: Path) -> str:
    """The mark that the first number with only one reading uses."""
    doubtful: tuple[int, str] | None = None
    has_whole_numbers = False
    for line, cells in zip(table.rows, rows, strict=True):
        for cell in cells:
            point, comma = fits(cell, "point"), fits(cell, "comma")
            if point != comma:
                return "point" if point else "comma"
            if point and ("." in cell or "," in cell):
                doubtful = doubtful or (line.number, cell)
            elif point:
                has_whole_numbers = True
    if doubtful is None:
        return "point"
    number, cell = doubtful
    if "." in cell and (table.delimiter in ", " or not has_whole_numbers):
        return "point"
    if table.delimiter != "," and not has_whole_numbers:
        return "comma"
    raise InputError(
        f"{path}, line {number}: {cell!r} is {value_of(cell, 'point'):g} with --decimal point "
        f"and {value_of(cell, 'comma'):g} with --decimal comma; say which"
    )


def _describe_fault(cell: str, decimal: str, *, is_first_row: bool) -> str:
    if not cell:
        fault = "the cell is empty"
    elif is_number(cell) and not fits(cell, decimal):
        return f"{cell!r} is not a number with a decimal {decimal}; use one decimal mark throughout"
    else:
        fault = f"{cell!r} is not a finite number"
    cure = "mend or remove the row"
    if is_first_row:
        cure += ", or if it is a heading, pass over it with --skip-lines"
    return f"{fault}; {cure}"
