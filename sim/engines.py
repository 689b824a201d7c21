"""The engines by name, and which one runs when none is named."""

from fxbss.errors import InputError, ToolError
from fxbss.sim.cocotb_engines import Icarus, Verilator
from fxbss.sim.compiled import Compiled
from fxbss.sim.engine import Engine

ENGINES: dict[str, Engine] = {engine.name: engine for engine in (Icarus(), Verilator(), Compiled())}


def find_engine(name: str | None) -> tuple[Engine, list[str]]:
    """An engine whose tools are there, and a note for the user if it is a stand-in."""
    if name is not None and name not in ENGINES:
        raise InputError(f"there is no engine {name!r}; use {', '.join(ENGINES)}")
    engine = ENGINES[name or "icarus"]
    try:
        engine.require()
    except ToolError as missing:
        if name:
            raise
        try:
            ENGINES["compiled"].require()
        except ToolError as also_missing:
            raise ToolError(f"{missing}\nFor the compiled engine, {also_missing}") from None
        return ENGINES["compiled"], [f"using the compiled engine, because {missing}"]
    return engine, []
