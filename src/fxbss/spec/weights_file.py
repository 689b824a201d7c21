"""Saved weights: JSON holding real values, indexed by output, input and tap."""

import json
from pathlib import Path
from typing import Any

from fxbss.errors import DesignError
from fxbss.support.files import whole_file

FORMAT_VERSION = 1


def save_weights(path: Path, weights: list[list[list[float]]]) -> None:
    with whole_file(path) as draft:
        draft.write_text(json.dumps({"format_version": FORMAT_VERSION, "weights": weights}) + "\n")


def load_weights(path: Path) -> Any:
    """The weights as stored; the design that names the file checks their shape and range."""
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise DesignError(f"cannot read saved weights from {path}: {error}") from None
    if not isinstance(stored, dict) or not isinstance(stored.get("weights"), list):
        raise DesignError(f"{path} is not a file of saved weights")
    if stored.get("format_version") != FORMAT_VERSION:
        raise DesignError(
            f"{path} has format_version {stored.get('format_version')}, "
            f"and this fxbss reads version {FORMAT_VERSION}"
        )
    return stored["weights"]
