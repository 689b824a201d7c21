"""Finding a board or a device by its name or an alias."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from fxbss.errors import InputError


class Named(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def aliases(self) -> Sequence[str]: ...


Entry = TypeVar("Entry", bound=Named)


def find_named(kind: str, wanted: Entry | str, catalogue: Sequence[Entry]) -> Entry:
    if not isinstance(wanted, str):
        return wanted
    for known in catalogue:
        if wanted.lower() in (known.name, *known.aliases):
            return known
    names = ", ".join(known.name for known in catalogue)
    raise InputError(f"unknown {kind} {wanted!r}; choose from {names}")
