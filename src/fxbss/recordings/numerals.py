"""Numbers as people write them, with a decimal point or comma and perhaps grouped thousands."""

import math
import re

_SPACES = " \u00a0\u202f'"


def _grammar(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping}{_SPACES}][0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}][0-9]+|\.)?|[{decimal}][0-9]+)"
    return re.compile(rf"[-+−]?(?:{digits}(?:e[-+−]?[0-9]+)?|nan|inf|infinity)", re.IGNORECASE)


_GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}
_TO_PYTHON = {
    "point": str.maketrans("−", "-", "," + _SPACES),
    "comma": str.maketrans("−,", "-.", "." + _SPACES),
}


def fits(cell: str, decimal: str) -> bool:
    return _GRAMMARS[decimal].fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    return fits(cell, "point") or fits(cell, "comma")


def value_of(cell: str, decimal: str) -> float:
    """NaN for a cell that is not a number."""
    return float(cell.translate(_TO_PYTHON[decimal])) if fits(cell, decimal) else math.nan
