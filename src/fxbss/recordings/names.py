"""Finding columns by name, index or range."""

import re
from collections import Counter
from collections.abc import Sequence

from fxbss.errors import InputError

_MOST_LISTED = 40


def find_columns(wanted: Sequence[int | str], names: Sequence[str], where: str) -> list[int]:
    found: list[int] = []
    for item in wanted:
        ends = re.fullmatch(r"([0-9]+)-([0-9]+)", str(item))
        if ends and item not in names:
            first, last = (find_column(int(end), names, where) for end in ends.groups())
            step = 1 if first <= last else -1
            found += range(first, last + step, step)
        else:
            found.append(find_column(item, names, where))
    if repeated := [index for index, count in Counter(found).items() if count > 1]:
        raise InputError(f"--channels chooses channel {repeated[0]} more than once")
    return found


def find_column(wanted: int | str, names: Sequence[str], where: str) -> int:
    """Digits are an index. A name is matched exactly, then in any case, then by its last word."""
    text = str(wanted).strip()
    if text.isdecimal() and int(text) < len(names):
        return int(text)
    for matches in (
        [index for index, name in enumerate(names) if name == text],
        [index for index, name in enumerate(names) if name.lower() == text.lower()],
        [index for index, name in enumerate(names) if name.lower().endswith(f" {text.lower()}")],
    ):
        if len(matches) > 1 and text:
            raise InputError(f"{text!r} names channels {matches} of {where}; give an index")
        if matches and text and not text.isdecimal():
            return matches[0]
    raise InputError(f"{where} has no channel {text!r}; its channels are {listed(names)}")


def listed(names: Sequence[str]) -> str:
    if not any(names):
        return f"0 to {len(names) - 1}" if len(names) > 1 else "just 0"
    shown = [f"{index} {name}".strip() for index, name in enumerate(names[:_MOST_LISTED])]
    return ", ".join(shown) + (", ..." if len(names) > _MOST_LISTED else "")
