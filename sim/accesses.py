"""Seeded sequences of accesses to the control bus, each with an answer that the model can give."""

import numpy as np

from fxbss.sim.script import WHOLE_WORD, Access
from fxbss.spec import registers
from fxbss.spec.registers import (
    APPLIED_AT,
    COMMAND,
    HASH,
    MODE,
    SAMPLES,
    SATURATED,
    STEP,
    WEIGHT_DATA,
    WEIGHT_INDEX,
    Register,
)
from fxbss.spec.specification import STEP_OCTAVES_DOWN, STEP_OCTAVES_UP, Specification

TIMED = (MODE, STEP, COMMAND)
_PARTIAL_STROBES = (0b0001, 0b0011, 0b0111, 0b1100, 0b1000)


class Accesses:
    """For one stretch between resets. It never reads or loads a staging word that is undefined."""

    def __init__(self, spec: Specification, random: np.random.Generator) -> None:
        self._spec, self._random = spec, random
        self._is_staged = False

    def flowing(self, samples: int) -> list[Access]:
        """Accesses spread over so many samples, which leave the core learning at their end."""
        kinds = (self._mode, self._step, self._weights, self._restart, self._refused, self._look)
        count = min(1 + samples // 24, 8)
        chosen = self._random.choice(len(kinds), count, p=[0.25, 0.2, 0.25, 0.05, 0.1, 0.15])
        starts = np.sort(self._random.integers(samples + 1, size=count)).tolist()
        accesses = [
            access._replace(after=start)
            for kind, start in zip(chosen, starts, strict=True)
            for access in kinds[kind]()
        ]
        return accesses + self._timed(MODE, 0)

    def idle(self) -> list[Access]:
        """The sticky flags are exact only while no sample is on its way."""
        flags = [self._read(SATURATED), self._write(SATURATED, self._word()), self._read(SATURATED)]
        looks = [self._read(register) for register in (HASH, MODE, STEP, SAMPLES, APPLIED_AT)]
        return flags + looks + (self._weights() if self._random.random() < 0.5 else [])

    def _mode(self) -> list[Access]:
        return [*self._timed(MODE, self._word()), self._read(MODE)]

    def _step(self) -> list[Access]:
        octaves = int(self._random.integers(-STEP_OCTAVES_UP - 2, STEP_OCTAVES_DOWN + 3))
        near = max(self._spec.step_exponent + octaves, 0)
        word = near if self._random.random() < 0.8 else self._word()
        return [*self._timed(STEP, word), self._read(STEP)]

    def _restart(self) -> list[Access]:
        # The other bits are random, because the lowest one that is set must win.
        return self._timed(COMMAND, self._word() | COMMAND.pack(restart=1))

    def _weights(self) -> list[Access]:
        accesses = []
        if not self._is_staged or self._random.random() < 0.7:
            word = COMMAND.pack(snapshot=1, load=self._random.random() < 0.2)
            accesses += self._timed(COMMAND, word)
            self._is_staged = True
        loads = self._random.random() < 0.6
        for _ in range(self._random.integers(1, 5)):
            accesses += [self._write(WEIGHT_INDEX, self._index()), self._read(WEIGHT_DATA)]
            if loads:
                accesses += [self._write(WEIGHT_DATA, self._weight()), self._read(WEIGHT_DATA)]
        return accesses + (self._timed(COMMAND, COMMAND.pack(load=1)) if loads else [])

    def _refused(self) -> list[Access]:
        """A write that must change nothing: of part of a word, or to a read-only register."""
        if self._random.random() < 0.3:
            register = (HASH, SAMPLES, APPLIED_AT)[self._random.integers(3)]
            return [self._write(register, self._word()), self._read(register)]
        register = (MODE, STEP, COMMAND, WEIGHT_INDEX)[self._random.integers(4)]
        strobes = int(self._random.choice(_PARTIAL_STROBES))
        first_lane = (strobes & -strobes).bit_length() - 1
        write = self._write(register, self._word())
        write = write._replace(address=register.address + first_lane, strobes=strobes)
        return [write, self._read(APPLIED_AT if register == COMMAND else register)]

    def _look(self) -> list[Access]:
        return [self._read(register) for register in (SAMPLES, WEIGHT_INDEX, HASH)]

    def _index(self) -> int:
        row, column = self._random.integers(self._spec.channels, size=2).tolist()
        taps = self._spec.filter_taps(row, column)
        tap = self._random.choice([0, taps - 1, int(self._random.integers(taps))])
        return registers.WEIGHT_INDEX.pack(row=row, column=column, tap=tap)

    def _weight(self) -> int:
        stored, limit = self._spec.formats["accumulator"], self._spec.weight_limit
        edges = [stored.lowest, stored.highest, limit, limit - 1, -limit, -limit - 1, 0]
        moderate = [stored.code(self._random.uniform(-1.5, 1.5)) for _ in edges]
        return (
            int(self._random.choice(np.array([*edges, *moderate, self._word(), self._word()])))
            % 2**32
        )

    def _timed(self, register: Register, word: int) -> list[Access]:
        return [self._write(register, word), self._read(APPLIED_AT)]

    def _word(self) -> int:
        return int(self._random.integers(2**32))

    def _write(self, register: Register, word: int) -> Access:
        return self._read(register)._replace(data=word, strobes=WHOLE_WORD)

    def _read(self, register: Register) -> Access:
        address, data, answer = self._random.choice([0, 0, 0, 1, 3, 8], 3).tolist()
        return Access(register.address, address_delay=address, data_delay=data, answer_delay=answer)
