"""The AXI4-Lite control bus: one transfer at a time, over the registers of the specification."""

from typing import Any

from amaranth import Cat, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from fxbss.rtl.dataflow.circuit import Circuit, choose
from fxbss.rtl.dataflow.wire import resized
from fxbss.rtl.datapath import SATURATIONS, Staging
from fxbss.spec import registers
from fxbss.spec.registers import Register
from fxbss.spec.specification import STEP_OCTAVES_DOWN, STEP_OCTAVES_UP, Specification

OKAY, SLVERR = 0, 2

AXI_LITE = wiring.Signature(
    {
        "awaddr": Out(registers.ADDRESS_BITS),
        "awvalid": Out(1),
        "awready": In(1),
        "wdata": Out(32),
        "wstrb": Out(4),
        "wvalid": Out(1),
        "wready": In(1),
        "bresp": In(2),
        "bvalid": In(1),
        "bready": Out(1),
        "araddr": Out(registers.ADDRESS_BITS),
        "arvalid": Out(1),
        "arready": In(1),
        "rdata": In(32),
        "rresp": In(2),
        "rvalid": In(1),
        "rready": Out(1),
    }
)


def _field(register: Register, name: str, word: Value) -> Value:
    field = register.field(name)
    return word[field.shift : field.shift + field.bits]


def _packed(register: Register, **values: Value) -> Value:
    word: Any = 0
    for name, value in values.items():
        word |= value.shift_left(register.field(name).shift)
    return word


class Control:
    """The core drives `starts`, `idle` and `saturated`, and obeys the rest."""

    def __init__(self, circuit: Circuit, spec: Specification, digest: int, bus: Any) -> None:
        self._circuit, self._spec = circuit, spec
        self.starts, self.idle = circuit.signal("sample_starts"), circuit.signal("core_idle")
        self.saturated = {name: circuit.signal(f"{name}_saturated") for name in SATURATIONS}
        self.holds_input = circuit.signal("command_busy")
        self._accept_writes(bus)
        words = {registers.HASH: Value.cast(digest)}
        words |= self._settings() | self._counters() | self._weights()
        self._answer_reads(bus, words)

    def _accept_writes(self, bus: Any) -> None:
        circuit, m = self._circuit, self._circuit.m
        writing = circuit.register("bus_writing")
        accepts = circuit.register("bus_accepts")
        m.d.sync += accepts.eq(bus.awvalid & bus.wvalid & ~writing & ~accepts)
        self._word = circuit.delayed("bus_word", bus.wdata, accepts)
        whole = bus.wstrb.all()
        self._written = {
            register: circuit.delayed(
                f"{register.name}_written",
                accepts & whole & (bus.awaddr[2:] == register.address >> 2),
                1,
                init=0,
            )
            for register in registers.REGISTERS
        }
        # Three clocks on, a command has raised its flags and a written weight can be read back.
        settling = circuit.register("bus_settling", 3)
        m.d.sync += settling.eq(Cat(accepts, settling))
        answers = circuit.register("bus_answers")
        circuit.load(writing, accepts, accepts | (answers & bus.bready))
        done = writing & ~settling.any() & ~self.holds_input
        circuit.load(answers, ~answers, Mux(answers, bus.bready, done))
        m.d.comb += [
            bus.awready.eq(accepts),
            bus.wready.eq(accepts),
            bus.bvalid.eq(answers),
            bus.bresp.eq(Mux(circuit.delayed("bus_whole", whole, accepts), OKAY, SLVERR)),
        ]

    def _stored(self, register: Register) -> dict[str, Signal]:
        return {
            field.name: self._circuit.delayed(
                f"{register.name}_{field.name}",
                _field(register, field.name, self._word),
                self._written[register],
                init=0,
            )
            for field in register.fields
        }

    def _settings(self) -> dict[Register, Value]:
        circuit, own = self._circuit, self._spec.step_exponent
        mode = self._stored(registers.MODE)
        self.freeze, self.bypass = mode["freeze"], mode["bypass"]
        asked = _field(registers.STEP, "exponent", self._word)
        least, most = max(own - STEP_OCTAVES_UP, 0), own + STEP_OCTAVES_DOWN
        clamped = Mux(asked < least, least, Mux(asked > most, most, asked))
        exponent = circuit.delayed(
            "step_exponent", clamped, self._written[registers.STEP], init=own
        )
        self.step_lift = most - exponent
        return {
            registers.MODE: _packed(registers.MODE, **mode),
            registers.STEP: _packed(registers.STEP, exponent=exponent),
        }

    def _counters(self) -> dict[Register, Value]:
        circuit, written = self._circuit, self._written
        samples = circuit.counter("samples", 1 << 32, self.starts)
        # A clock later, the count includes a sample that started while the write was landing.
        changes = Cat(written[registers.MODE], written[registers.STEP], written[registers.COMMAND])
        changed = circuit.delayed("settings_changed", changes.any(), 1, init=0)
        flags = {}
        for name, event in self.saturated.items():
            flags[name] = flag = circuit.register(f"{name}_sticky")
            clears = written[registers.SATURATED] & _field(registers.SATURATED, name, self._word)
            circuit.load(flag, event, event | clears)
        return {
            registers.SAMPLES: samples,
            registers.APPLIED_AT: circuit.delayed("applied_at", samples, changed, init=0),
            registers.SATURATED: _packed(registers.SATURATED, **flags),
        }

    def _weights(self) -> dict[Register, Value]:
        circuit, spec = self._circuit, self._spec
        index = self._stored(registers.WEIGHT_INDEX)
        row, column, tap = index["row"], index["column"], index["tap"]
        taps = Mux(row == column, spec.filter_taps(0, 0), spec.taps)
        exists = (row < spec.channels) & (column < spec.channels) & (tap < taps)
        exists = circuit.delayed("weight_exists", exists, 1)
        form, given = spec.formats["accumulator"], self._word
        top = given[form.bits - 1 :]
        fitted = Mux(top.any() & ~top.all(), Mux(given[-1], form.lowest, form.highest), given)

        pauses = circuit.register("command_waits")
        # `core_idle` is a clock old, so the pause must be too before it can be believed.
        paused = circuit.delayed("command_paused", pauses, 1, init=0)
        acts = circuit.wire("command_acts", pauses & paused & self.idle)
        strobes, earlier = {}, Value.cast(0)
        for field in registers.COMMAND.fields:
            asked = _field(registers.COMMAND, field.name, given)
            strobes[field.name] = circuit.delayed(field.name, acts & asked & ~earlier, 1, init=0)
            earlier |= asked
        self.restart = strobes["restart"]
        self.staging = Staging(
            row=row,
            column=column,
            tap=tap,
            write=self._written[registers.WEIGHT_DATA] & exists,
            new_word=circuit.wire("new_weight", fitted, signed(form.bits)),
            word=circuit.signal("staged_weight", signed(form.bits)),
            snapshot=strobes["snapshot"],
            load=strobes["load"],
            busy=circuit.signal("staging_busy"),
        )
        commands = self._written[registers.COMMAND]
        circuit.load(pauses, commands, commands | acts)
        busy = Cat(pauses, *strobes.values(), self.staging.busy).any()
        circuit.m.d.comb += self.holds_input.eq(busy)
        return {
            registers.WEIGHT_INDEX: _packed(registers.WEIGHT_INDEX, **index),
            registers.WEIGHT_DATA: Mux(exists, resized(self.staging.word, 32), 0),
        }

    def _answer_reads(self, bus: Any, words: dict[Register, Value]) -> None:
        circuit = self._circuit
        by_address: list[Any] = [0] * (1 << registers.ADDRESS_BITS - 2)
        for register, word in words.items():
            by_address[register.address >> 2] = word
        answers = circuit.register("bus_reading")
        accepts = circuit.wire("read_accepts", bus.arvalid & ~answers)
        circuit.load(answers, accepts, accepts | bus.rready)
        data = circuit.register("bus_read_data", 32, init=None)
        circuit.load(data, choose(bus.araddr[2:], by_address), accepts)
        circuit.m.d.comb += [bus.arready.eq(~answers), bus.rvalid.eq(answers), bus.rdata.eq(data)]
