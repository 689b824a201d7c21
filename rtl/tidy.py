"""Making Yosys's netlist-like Verilog fit to read, without changing what it does.

Yosys writes one wire for each operator. Temporaries that are used once are folded into their
user, but only among expressions in which Verilog extends no operand, so no width can change.
"""

import re
from collections import Counter
from collections.abc import Sequence

from fxbss.rtl.dataflow.circuit import TEMPORARY, UNSHARED

LONGEST_EXPRESSION = 90

_NAME = re.compile(r"(?<![\w'$])[A-Za-z_]\w*")
_TEMPORARY = re.compile(rf"t\d+$|.*{TEMPORARY}(_n\d+)?$|.*__")
_DECLARATION = re.compile(r"  (wire|reg|input|output) (signed )?(\[\d+:0\] )?(\w+) ?(.*);\n")
_ASSIGNMENT = re.compile(r"  assign (\w+) += (.*?) ?;\n")
_REGISTER = re.compile(r"  always @\(posedge aclk\)\n    (\S+) +<= (.*?) ?;\n")
_OPERAND = r"(?:\w+(?:\[[\d:]+\])?|\d+'[hd]\w+|\{[^{}]*\})"
_WIRING = re.compile(_OPERAND)
_CHOICE = re.compile(rf"({_OPERAND}) \? ({_OPERAND}) : ({_OPERAND})")
_GATE = re.compile(rf"[~&|!] {_OPERAND}|{_OPERAND} [&|^] {_OPERAND}")
_COMPARISON = re.compile(r".* (==|!=|<|>|<=|>=) .*")
_ZERO_FILL = re.compile(r"  initial begin\n(?:    (\w+)\[(\d+)\] = \d+'[hd]0+;\n)+  end\n")


def tidy(text: str, module: str, ports: Sequence[tuple[str, str, int]]) -> str:
    """The one module in `text`, with its ports declared in the order given."""
    body = _plain_names(text[text.index(");\n") + 3 : text.rindex("endmodule")])
    body = _ZERO_FILL.sub(_fill_loop, re.sub(r" *\(\* init = .*\*\)\n", "", body))
    # A memory's declaration stays with its attribute and its ports.
    declared = {
        found[4]: found
        for found in _DECLARATION.finditer(body)
        if found[1] in ("wire", "reg") and not found[5].startswith("[")
    }
    assigned, registers = dict(_ASSIGNMENT.findall(body)), dict(_REGISTER.findall(body))
    rest = _DECLARATION.sub(lambda found: found[0] * found[5].startswith("["), body)
    rest = _REGISTER.sub("", _ASSIGNMENT.sub("", rest))

    netlist = _Netlist(assigned, {name for name, found in declared.items() if not found[3]})
    netlist.count_uses([rest, *registers.values()])
    blocks: dict[str, list[str]] = {}
    for register, value in registers.items():
        attribute = "(* keep *) " * (UNSHARED in register)
        blocks.setdefault(attribute, []).append(f"    {netlist.statement(register, value)}\n")
    wires = netlist.wires()

    header = []
    for name, direction, width in ports:
        kind, _, _, _, value = declared.pop(name).groups()
        size = f"[{width - 1}:0] " * (width > 1)
        header.append(f"  {direction} {kind} {size}{name} {value}".rstrip())
    return "".join(
        [
            f"module {module} (\n" + ",\n".join(header) + "\n);\n",
            *(found[0] for found in declared.values() if found[1] == "reg"),
            *(
                found[0]
                for name, found in declared.items()
                if found[1] == "wire" and (name in wires or name not in netlist.removable)
            ),
            f"\n{rest}\n",
            *(f"  assign {name} = {value};\n" for name, value in wires.items()),
            *(
                f"\n  {attribute}always @(posedge aclk) begin\n{''.join(statements)}  end\n"
                for attribute, statements in blocks.items()
            ),
            "endmodule\n",
        ]
    )


def _plain_names(body: str) -> str:
    numbers: dict[str, int] = {}
    body = re.sub(
        r"\\\S+ |\b_\d+_\b", lambda name: f"t{numbers.setdefault(name[0], len(numbers))}", body
    )
    return re.sub(r"(?<=\S)  +", " ", body)


def _fill_loop(words: re.Match[str]) -> str:
    memory, last = words[1], words[2]
    index = f"{memory}_word"
    loop = f"for ({index} = 0; {index} <= {last}; {index} = {index} + 1) {memory}[{index}] = 0;"
    return f"  integer {index};\n  initial {loop}\n"


class _Netlist:
    def __init__(self, assigned: dict[str, str], single_bits: set[str]) -> None:
        self._assigned, self._single_bits = assigned, single_bits
        self.removable = {name for name in assigned if _TEMPORARY.match(name)}
        self._uses: Counter[str] = Counter()
        self._folded: set[str] = set()
        self._expanded: dict[str, str] = {}

    def count_uses(self, roots: list[str]) -> None:
        waiting = roots + [v for name, v in self._assigned.items() if name not in self.removable]
        while waiting:
            for name in _NAME.findall(waiting.pop()):
                self._uses[name] += 1
                if self._uses[name] == 1 and name in self.removable:
                    waiting.append(self._assigned[name])

    def wires(self) -> dict[str, str]:
        """The assignments that remain."""
        used = [name for name in self._assigned if self._uses[name] or name not in self.removable]
        values = {name: self._expand(name) for name in used}
        return {name: value for name, value in values.items() if name not in self._folded}

    def statement(self, register: str, value: str) -> str:
        """A register's chain of multiplexers, as `if` and `else`."""
        while self._is_private(value) and _WIRING.fullmatch(self._assigned[value]):
            self._folded.add(value)
            value = self._assigned[value]
        choice = _CHOICE.fullmatch(self._assigned[value]) if self._is_private(value) else None
        if not choice:
            return f"{register} <= {self._fold_into(value)};"
        self._folded.add(value)
        condition, if_set, if_clear = choice.groups()
        if condition == "aresetn":
            condition, if_set, if_clear = "!aresetn", if_clear, if_set
        first = f"if ({self._fold_into(condition)}) {register} <= {self._fold_into(if_set)};"
        otherwise = self.statement(register, if_clear)
        return (
            first if otherwise == f"{register} <= {register};" else f"{first}\n    else {otherwise}"
        )

    def _is_private(self, name: str) -> bool:
        return name in self.removable and self._uses[name] == 1

    def _extends_nothing(self, name: str) -> bool:
        value = self._assigned[name]
        if _WIRING.fullmatch(value) or _CHOICE.fullmatch(value):
            return True
        return name in self._single_bits and bool(_GATE.fullmatch(value))

    def _expand(self, name: str) -> str:
        if name not in self._expanded:
            value = re.sub(r"^([~&|!]) ", r"\1", self._assigned[name])
            self._expanded[name] = self._fold_into(value) if self._extends_nothing(name) else value
        return self._expanded[name]

    def _fold_into(self, expression: str) -> str:
        def fold(found: re.Match[str]) -> str:
            name = found[0]
            if not self._is_private(name) or expression[found.end() : found.end() + 1] == "[":
                return name
            if not (self._extends_nothing(name) or _COMPARISON.fullmatch(self._assigned[name])):
                return name
            value = self._expand(name)
            if len(value) + len(expression) > LONGEST_EXPRESSION:
                return name
            self._folded.add(name)
            return value if name == expression or _WIRING.fullmatch(value) else f"({value})"

        return _NAME.sub(fold, expression)
