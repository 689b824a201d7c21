"""Blind-source-separation cores for FPGAs, checked bit for bit against a golden model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fxbss.golden.model import Model
    from fxbss.rtl.core import Core
    from fxbss.spec.design import Design

__all__ = ["Core", "Design", "Model"]

_HOMES = {"Core": "fxbss.rtl.core", "Design": "fxbss.spec.design", "Model": "fxbss.golden.model"}


def __getattr__(name: str) -> Any:
    # Imported on first use: numba and Amaranth each take longer to load than most commands run.
    if name not in _HOMES:
        raise AttributeError(f"module 'fxbss' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
