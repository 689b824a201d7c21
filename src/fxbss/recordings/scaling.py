"""Deciding which of a file's values is the converter's full scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fxbss.errors import InputError
from fxbss.recordings.source import BLOCK_SAMPLES, Floats, Track, Units

# Bare numbers that all stay under this (−48 dBFS) are more likely volts than audio.
_QUIETEST_AUDIO = 2.0**-8
_PCM_STEPS = 2.0**23


@dataclass
class _Survey:
    loudest: Path
    lowest: float = 0.0
    highest: float = 0.0
    is_whole: bool = True
    is_on_pcm_steps: bool = True

    @property
    def peak(self) -> float:
        return max(-self.lowest, self.highest)


def full_scales(
    tracks: Sequence[Track], *, bits: int, asked: float | None, notes: list[str]
) -> list[float]:
    """One for each track. Only audio, which has its own, can differ from the rest."""
    audio = [track for track in tracks if track.is_audio]
    others = [track for track in tracks if not track.is_audio]
    if asked is not None:
        _check_within(_survey(tracks), asked)
        notes.append(_statement(asked, tracks, bits))
        return [asked] * len(tracks)
    if unbounded := [track for track in audio if track.units is Units.FLOAT_AUDIO]:
        _check_within(_survey(unbounded), 1.0)
    shared = _implied_full_scale(others, bits, notes) if others else 1.0
    return [1.0 if track.is_audio else shared for track in tracks]


def check_finite(block: Floats, path: Path, start: int = 0) -> None:
    if not (finite := np.isfinite(block)).all():
        sample, channel = np.argwhere(~finite)[0]
        fault = "NaN" if np.isnan(block[sample, channel]) else "infinite"
        raise InputError(
            f"{path}: sample {start + sample} of channel {channel} is {fault} (counting from 0, "
            "among the channels in use); mend or remove it"
        )


def _implied_full_scale(tracks: Sequence[Track], bits: int, notes: list[str]) -> float:
    survey = _survey(tracks)
    if all(track.units is Units.UNSTATED for track in tracks):
        if survey.is_whole:
            _check_codes(survey, bits)
            if 0 < survey.peak < _QUIETEST_AUDIO * 2 ** (bits - 1):
                notes.append(
                    f"took the whole numbers as {bits}-bit codes, though they reach only "
                    f"{survey.peak:.0f} (--full-scale changes this)"
                )
            return 2.0 ** (bits - 1)
        if survey.peak <= 1 and (survey.peak >= _QUIETEST_AUDIO or survey.is_on_pcm_steps):
            notes.append("took the values as fractions of full scale (--full-scale changes this)")
            return 1.0
    # A power of two, so that nearby recordings share it, with 6 to 12 dB to spare.
    full_scale = 2 * _power_of_two_above(survey.peak)
    notes.append(
        f"{_statement(full_scale, tracks, bits)}; the peak is {survey.peak:.6g} "
        "(--full-scale changes this)"
    )
    return full_scale


def _survey(tracks: Sequence[Track]) -> _Survey:
    survey = _Survey(tracks[0].path)
    for track in tracks:
        peak_before = survey.peak
        for index, block in enumerate(track.blocks(BLOCK_SAMPLES)):
            check_finite(block, track.path, index * BLOCK_SAMPLES)
            survey.lowest = min(survey.lowest, float(block.min()))
            survey.highest = max(survey.highest, float(block.max()))
            survey.is_whole = survey.is_whole and _is_whole(block)
            if survey.is_on_pcm_steps and survey.peak < _QUIETEST_AUDIO:
                survey.is_on_pcm_steps = _is_whole(block * _PCM_STEPS)
        if survey.peak > peak_before:
            survey.loudest = track.path
    if not 1e-100 < (survey.peak or 1) < 1e100:
        raise InputError(f"{survey.loudest} peaks at {survey.peak:g}, which is not a usable level")
    return survey


def _check_codes(survey: _Survey, bits: int) -> None:
    needed = int(max(survey.highest, -survey.lowest - 1)).bit_length() + 1
    if needed > bits:
        cure = f"scale them with --full-scale {2 ** (needed - 1)}"
        if needed <= 24:
            cure = f"set input_bits = {needed} or more in the design, or {cure}"
        if survey.lowest == 0 and needed == bits + 1:
            cure += f"; if they are unsigned, subtract {2 ** (bits - 1)} first"
        extreme = max(survey.highest, survey.lowest, key=lambda value: abs(value + 0.5))
        raise InputError(
            f"{survey.loudest} holds whole numbers, which are taken as codes, but {extreme:.0f} "
            f"does not fit in {bits} bits; {cure}"
        )


def _check_within(survey: _Survey, full_scale: float) -> None:
    if survey.peak > full_scale:
        raise InputError(
            f"{survey.loudest} peaks at {survey.peak:.9g}, beyond the full scale of "
            f"{full_scale:.9g}, and would be clipped; "
            f"give --full-scale {_power_of_two_above(survey.peak):.17g}"
        )


def _statement(full_scale: float, tracks: Sequence[Track], bits: int) -> str:
    unit = f" {tracks[0].unit_name}".rstrip()
    step = full_scale / 2 ** (bits - 1)
    return f"full scale is ±{full_scale:.10g}{unit} on every channel, so a code is {step:.6g}{unit}"


def _power_of_two_above(value: float) -> float:
    return 2.0 ** math.ceil(math.log2(value or 1))


def _is_whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all())
