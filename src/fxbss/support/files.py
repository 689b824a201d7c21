"""Outputs that appear whole or not at all."""

import filecmp
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from fxbss.errors import InputError


def cache_folder(purpose: str) -> Path:
    """Where builds of one kind are kept between runs; FXBSS_CACHE moves them all."""
    folder = Path(os.environ.get("FXBSS_CACHE") or user_cache_path("fxbss")) / purpose
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def whole_file(path: Path, *, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a draft path that becomes `path` when the block succeeds."""
    inputs = list(inputs)
    _check_target(path, inputs)
    with whole_folder(path.parent, inputs=inputs) as draft:
        yield draft / path.name


@contextmanager
def whole_folder(folder: Path, *, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a draft folder whose files move into `folder` when the block succeeds.

    Other files in `folder` are left alone, and none of `inputs` is ever changed.
    """
    # The draft shares a file system with its target, so that each move is atomic.
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir():
        raise InputError(f"cannot write into {folder}: {nearest} is not a folder")
    with tempfile.TemporaryDirectory(prefix=".fxbss-", dir=nearest) as draft:
        yield Path(draft)
        moves = {
            made: folder / made.relative_to(draft)
            for made in sorted(Path(draft).rglob("*"))
            if made.is_file()
        }
        moves = {made: target for made, target in moves.items() if not _unchanged(made, target)}
        inputs = list(inputs)
        for target in moves.values():
            _check_target(target, inputs)
        for made, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            made.replace(target)


def _unchanged(made: Path, target: Path) -> bool:
    return target.is_file() and filecmp.cmp(made, target, shallow=False)


def _check_target(target: Path, inputs: list[Path]) -> None:
    if target.is_dir():
        raise InputError(f"cannot write {target}: it is a folder")
    if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
        raise InputError(f"{target} is an input and would be overwritten; choose another output")
