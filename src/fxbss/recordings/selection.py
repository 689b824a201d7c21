"""What a user can say about a recording that its file leaves open."""

import math
from dataclasses import dataclass
from typing import Literal

from fxbss.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Each field is the command-line flag of the same name. The defaults ask the file."""

    channels: tuple[int | str, ...] = ()
    """Names, indices from 0 or ranges such as "1-4". A time column is not counted."""
    full_scale: float | None = None
    """The value, in the file's units, that becomes the converter's full scale."""
    rate_hz: float | None = None
    variables: tuple[str, ...] = ()
    """In a MAT or .npz file: one array, or one vector for each channel."""
    layout: Literal["samples-first", "channels-first"] | None = None
    time_column: int | str | None = None
    """A name, an index from 0, or "none"."""
    decimal: Literal["point", "comma"] | None = None
    skip_lines: int = 0

    def __post_init__(self) -> None:
        for flag, value in (("--full-scale", self.full_scale), ("--rate", self.rate_hz)):
            if value is not None and not (math.isfinite(value) and value > 0):
                raise InputError(f"{flag} must be a positive number, not {value}")
        if self.skip_lines < 0:
            raise InputError(f"--skip-lines cannot be negative, as {self.skip_lines} is")
