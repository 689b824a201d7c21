"""What a core is called in languages that are stricter than Verilog."""

import re
from collections.abc import Iterable

# The reserved words of VHDL-2019, and names that a component must not hide from its own ports.
_VHDL = """abs access after alias all and architecture array assert assume assume_guarantee
attribute begin block body buffer bus case component configuration constant context cover default
disconnect downto else elsif end entity exit fairness file for force function generate generic
group guarded if impure in inertial inherit inout is label library linkage literal loop map mod nand
new next nor not null of on open or others out package parameter port postponed private procedure
process property protected pure range record register reject release rem report restrict
restrict_guarantee return rol ror select sequence severity shared signal sla sll sra srl strong
subtype then to transport type unaffected units until use variable view vmode vpkg vprop vunit wait
when while with xnor xor ieee std work std_logic std_logic_vector"""


def vhdl_name(name: str, ports: Iterable[str]) -> str:
    """`name` if VHDL takes it, and otherwise the name of a wrapper module.

    Not an extended identifier, because the language does not say how one binds to Verilog.
    """
    is_legal = re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name)
    if is_legal and name.lower() not in (*_VHDL.split(), *ports):
        return name
    return "_".join(["fxbss", *re.findall(r"[a-z0-9]+", name.lower()), "wrapper"])


def c_prefix(name: str) -> str:
    """C keeps macros that start with an underscore for itself."""
    return f"FXBSS{name}".upper() if name.startswith("_") else name.upper()
