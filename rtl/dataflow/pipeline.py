"""Turning a scheduled graph into registers and logic."""

from typing import Any, NamedTuple

from amaranth import Const, Mux, Signal, Value

from fxbss.rtl.dataflow.circuit import TEMPORARY, UNSHARED, Circuit, held_unless
from fxbss.rtl.dataflow.graph import Graph, State, Table
from fxbss.rtl.dataflow.multipliers import Multipliers
from fxbss.rtl.dataflow.schedule import SHALLOW_TABLE, SPACED_STAGES, address_stage
from fxbss.rtl.dataflow.wire import Wire

# State with more slots than this goes in RAM.
MOST_SLOTS_IN_REGISTERS = 3


class Location(NamedTuple):
    """Where a value rests: a register, or a word of a memory."""

    signal: str
    address: int | None = None


def _name(wire: Wire) -> str:
    return wire.name or wire.serves + TEMPORARY


class Pipeline:
    """Every stage advances on `tick`. A token enters stage 0 while `valid` is set."""

    def __init__(
        self, circuit: Circuit, graph: Graph, multipliers: Multipliers, tick: Value, valid: Value
    ) -> None:
        self._circuit, self._graph, self._tick = circuit, graph, tick
        self.valid = [valid]
        for stage in range(1, max(wire.stage for wire in graph.nodes) + 1):
            self.valid.append(circuit.delayed(f"valid_s{stage}", self.valid[-1], tick, init=0))
        self.registers: dict[State, Signal] = {}
        self.locations: dict[State, list[Location]] = {}
        self.ports: dict[Table, Any] = {}
        self._values: dict[tuple[Wire, int], Value] = {}
        self._strobes: dict[tuple[Any, int], Value] = {}
        self._rotations: dict[tuple[int, int], tuple[Signal, Signal, Value]] = {}
        self._products: dict[Wire, tuple[Value, Value, Signal]] = {}
        self._read_wires = {each for wire in graph.nodes for each in wire.inputs}
        for wire in graph.nodes:
            self._values[wire, wire.stage] = self._build(wire)
        multipliers.connect(self._products)

    def value(self, wire: Wire, stage: int) -> Value:
        """The wire's value for the token that is in `stage`."""
        if wire.is_constant:
            return Const(wire.low, wire.span.shape)
        if (wire, stage) not in self._values:
            assert stage > wire.stage
            if wire.kind == "wiring" and self._passes_through(wire):
                value = self._shaped(wire, wire.build(self.value(wire.inputs[0], stage)))
            else:
                name = f"{wire.name or wire.serves}_s{stage}"
                value = self._circuit.delayed(name, self.value(wire, stage - 1), self._tick)
            self._values[wire, stage] = value
        return self._values[wire, stage]

    def _passes_through(self, wire: Wire) -> bool:
        """Whether to rewire the input's registers instead of registering the wire again.

        Synthesis removes the bits that nobody reads. A table's word is registered by the field.
        """
        return len(wire.inputs) == 1 and wire.inputs[0].kind != "read"

    def strobe(self, when: Wire, stage: int) -> Value:
        """Set for the clock in which a token that has `when` leaves `stage`."""
        key = (when.low if when.is_constant else when), stage
        if key not in self._strobes:
            strobe = self._tick & self.valid[stage] & self.value(when, stage)
            self._strobes[key] = self._circuit.wire(f"advance_s{stage}", strobe)
        return self._strobes[key]

    def _shaped(self, wire: Wire, value: Value) -> Value:
        shape = wire.span.shape
        if value.shape() == shape:
            return value
        if len(value) < shape.width:
            return self._circuit.wire(_name(wire), value, shape)
        return value[: shape.width].as_signed() if shape.signed else value[: shape.width]

    def _build(self, wire: Wire) -> Any:
        circuit = self._circuit
        if wire.kind == "state":
            return self._recall(self._graph.states[wire])
        if wire.kind == "read":
            return self._read(self._graph.tables[wire])
        if wire.kind == "write":
            return self._write(self._graph.tables[wire], wire)
        if wire.kind == "multiply":
            return self._multiply(wire)
        inputs = [self.value(each, wire.stage) for each in wire.inputs]
        if wire.kind in ("wiring", "source") and not wire.name:
            return self._shaped(wire, wire.build(*inputs))
        value = circuit.wire(_name(wire), wire.build(*inputs), wire.span.shape)
        if wire.kind == "update":
            self._keep(self._graph.states[wire], value, *inputs[:3])
            if wire in self._read_wires and not wire.inputs[3].is_constant:
                # A token that does not update the state leaves what it found.
                return circuit.wire(_name(wire), Mux(inputs[3], value, inputs[4]), value.shape())
        return value

    def _multiply(self, wire: Wire) -> Value:
        circuit, spaced = self._circuit, self._graph.spaced
        a, b = (self.value(each, wire.stage - spaced * SPACED_STAGES) for each in wire.inputs)
        if spaced:
            a, b = (circuit.delayed(f"factor{UNSHARED}", each, self._tick) for each in (a, b))
        product = circuit.signal(wire.name or f"{wire.serves}_product", wire.span.shape)
        self._products[wire] = a, b, product
        for _ in range(spaced * (SPACED_STAGES - 1)):
            product = circuit.delayed("held_product", product, self._tick)
        return product

    def _recall(self, state: State) -> Signal:
        shape = state.old.span.shape
        if MOST_SLOTS_IN_REGISTERS < state.slots <= SHALLOW_TABLE:
            self.registers[state] = self._circuit.signal(state.name, shape)
        else:
            self.registers[state] = self._circuit.register(state.name, shape, init=state.init)
        return self.registers[state]

    def _keep(self, state: State, new: Value, preset: Value, code: Value, updated: Value) -> None:
        circuit, old, stage = self._circuit, self.registers[state], state.new.stage
        strobe = self.strobe(state.new.inputs[3], stage)
        if state.slots == 1:
            kept = held_unless(strobe, updated, old)
            if not state.new.inputs[0].equals_constant(0):
                # Outermost, where synthesis can see that it is a synchronous reset.
                kept = held_unless(strobe & preset, code, kept)
            circuit.m.d.sync += old.eq(kept)
            self._values[state.new, stage + 1] = old
            self.locations[state] = [Location(old.name)]
        elif state.slots <= MOST_SLOTS_IN_REGISTERS:
            queue = [new]
            for _ in range(state.slots - 1):
                queue.append(circuit.delayed(state.name, queue[-1], strobe, init=state.init))
            circuit.load(old, queue[-1], strobe)
            self.locations[state] = [Location(each.name) for each in (old, *queue[:0:-1])]
        else:
            self._keep_in_memory(state, new, strobe)

    def _keep_in_memory(self, state: State, new: Value, strobe: Value) -> None:
        """Write each slot in turn and fetch the next; slow block RAM is fetched a slot earlier."""
        circuit = self._circuit
        name, memory = circuit.memory(f"{state.name}_ram", new.shape(), state.slots)
        write, read = memory.write_port(), memory.read_port()
        current, ahead, filled = self._rotation(state.slots, strobe)
        circuit.m.d.comb += [
            write.addr.eq(current),
            write.data.eq(new),
            write.en.eq(strobe),
            read.addr.eq(ahead),
            read.en.eq(strobe),
        ]
        fetched = read.data if state.init is None else Mux(filled, read.data, state.init)
        if state.slots > SHALLOW_TABLE:
            circuit.load(self.registers[state], fetched, strobe)
        else:
            circuit.m.d.comb += self.registers[state].eq(fetched)
        self.locations[state] = [Location(name, slot) for slot in range(state.slots)]

    def _rotation(self, slots: int, strobe: Value) -> tuple[Signal, Signal, Value]:
        key = slots, id(strobe)
        if key not in self._rotations:
            circuit, lead = self._circuit, 1 + (slots > SHALLOW_TABLE)
            ahead = circuit.counter("fetch_slot", slots, strobe, init=lead)
            current = ahead
            for slot in reversed(range(lead)):
                current = circuit.delayed("store_slot", current, strobe, init=slot)
            filled = circuit.register("filled")
            circuit.load(filled, filled | (ahead == 0), strobe)
            self._rotations[key] = current, ahead, filled
        return self._rotations[key]

    def _ports(self, table: Table) -> Any:
        if table not in self.ports:
            if table.depth == 1 and not table.registered:
                self.ports[table] = self._circuit.register(table.name, table.width, init=None)
            else:
                _, memory = self._circuit.memory(
                    table.name, table.width, table.depth, table.contents
                )
                read = memory.read_port(domain="sync" if table.registered else "comb")
                self.ports[table] = read, memory.write_port() if table.write else None
        return self.ports[table]

    def _read(self, table: Table) -> Value:
        if isinstance(ports := self._ports(table), Signal):
            return ports
        read, m = ports[0], self._circuit.m
        m.d.comb += read.addr.eq(self.value(table.read.inputs[0], address_stage(table)))
        if table.registered:
            m.d.comb += read.en.eq(self._tick)
        return read.data

    def _write(self, table: Table, wire: Wire) -> None:
        address, word, when = wire.inputs
        data, strobe = self.value(word, wire.stage), self.strobe(when, wire.stage)
        if isinstance(ports := self._ports(table), Signal):
            self._circuit.load(ports, data, strobe)
            return
        self._circuit.m.d.comb += [
            ports[1].addr.eq(self.value(address, wire.stage)),
            ports[1].data.eq(data),
            ports[1].en.eq(strobe),
        ]
