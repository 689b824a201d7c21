"""Which reader takes which file."""

from importlib import import_module
from pathlib import Path

from fxbss.errors import InputError
from fxbss.recordings.source import Request, Source

# Each module has `open_source`, and is imported only when its format is met.
_SUFFIXES = {
    "audio": (".wav", ".flac", ".rf64", ".w64", ".aif", ".aiff", ".caf", ".ogg"),
    "npy": (".npy",),
    "variables": (".mat", ".npz"),
    "edf": (".edf", ".bdf"),
    "text": (".csv", ".tsv", ".txt", ".dat", ".asc"),
}


def open_source(path: Path, request: Request) -> Source:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty")
    for module, suffixes in _SUFFIXES.items():
        if path.suffix.lower() in suffixes:
            return import_module(f"fxbss.recordings.{module}").open_source(path, request)
    known = ", ".join(suffix for suffixes in _SUFFIXES.values() for suffix in suffixes)
    raise InputError(f"cannot tell the format of {path} from its name, which must end in: {known}")
