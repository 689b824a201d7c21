"""Putting a bundle into a folder that may hold an earlier one, other cores or a user's files."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from fxbss.errors import InputError
from fxbss.flow.bundle import DESIGN_SUFFIX, MAKEFILE, MARK, Bundle, possible_files
from fxbss.support.files import whole_folder


def write_bundle(
    bundle: Bundle, folder: Path, design_file: Path, recordings: Sequence[Path] = ()
) -> list[str]:
    """Replace the earlier bundle of the same name, and nothing else. Returns notes for the user."""
    files = {name: text.encode() for name, text in bundle.files.items()}
    inputs, notes = [design_file, *recordings], []
    resolved = folder / (bundle.name + DESIGN_SUFFIX)
    if resolved.exists() and resolved.samefile(design_file):
        rewritten = files.pop(resolved.name)
        if rewritten != resolved.read_bytes():
            notes.append(f"{resolved} is the design that you gave, so it is kept as it is")

    earlier, source = _earlier_bundle(bundle.name, folder)
    if source == "recording" and not recordings:
        notes.append("the earlier vectors came from a recording, and these are the built-in ones")
    for name, content in files.items():
        path = folder / name
        if os.path.lexists(path) and name not in earlier and _content(path) != content:
            raise InputError(
                f"{path} is not part of an earlier bundle and would be overwritten; "
                "move it, or choose another folder"
            )
    with whole_folder(folder, inputs=inputs) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)

    for path in (folder / name for name in sorted(earlier - set(bundle.files))):
        if path.is_file() and not any(map(path.samefile, inputs)):
            path.unlink()
            notes.append(f"removed {path}, which only the earlier bundle had")
    others = sorted(path.name for path in folder.glob(f"*{DESIGN_SUFFIX}") if path != resolved)
    if others:
        names = ", ".join(name.removesuffix(DESIGN_SUFFIX) for name in others)
        notes.append(f"{folder} also holds the bundle of {names}, which is left as it was")
    return notes


def _earlier_bundle(name: str, folder: Path) -> tuple[set[str], str | None]:
    """The files that fxbss wrote for this core, and its vectors' source, by its `<name>.json`."""
    shared = {MAKEFILE} if _content(folder / MAKEFILE).startswith(f"# {MARK}".encode()) else set()
    try:
        figures = json.loads(_content(folder / f"{name}.json"))
        return shared | set(figures["files"]) & set(possible_files(name)), figures["test_source"]
    except (ValueError, KeyError, TypeError):
        return shared, None


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
