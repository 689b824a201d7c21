import numpy as np
import pytest
import soundfile

from fxbss.errors import InputError
from fxbss.recordings import writer
from fxbss.recordings.reader import read_signals


def write(path, values, **options):
    settings = {"samples": len(values), "channels": 2, "bits": 16, "rate_hz": 8000} | options
    with writer.write_recording(path, **settings) as write_block:
        write_block(values[:1])
        write_block(values[1:])


def extremes(bits):
    return np.array([[-(2 ** (bits - 1)), 2 ** (bits - 1) - 1], [1, -1], [0, 37]])


@pytest.mark.parametrize("bits", [8, 13, 16, 18, 24, 25, 32])
@pytest.mark.parametrize("suffix", [".wav", ".npy", ".CSV"])
def test_codes_are_kept_exactly(tmp_path, suffix, bits):
    path = tmp_path / f"y{suffix}"
    write(path, extremes(bits), bits=bits)
    unit = 2 ** (bits - 1) if suffix == ".wav" else 1
    np.testing.assert_array_equal(read_signals(path).values * unit, extremes(bits))


@pytest.mark.parametrize("suffix", [".wav", ".npy", ".csv"])
def test_floats_are_neither_rounded_nor_clipped(tmp_path, suffix):
    path = tmp_path / f"y{suffix}"
    values = np.array([[0.125, -70000.5], [1, 2], [-3, 4]])
    write(path, values, floating=True)
    unit = 32768 if suffix == ".wav" else 1
    np.testing.assert_array_equal(read_signals(path).values * unit, values)


def test_a_wav_too_long_for_its_header_becomes_rf64(tmp_path, monkeypatch):
    path = tmp_path / "y.wav"
    for limit, form in ((12, "WAV"), (11, "RF64")):
        monkeypatch.setattr(writer, "_MOST_WAV_BYTES", limit)
        write(path, extremes(16))
        assert soundfile.info(path).format == form
        np.testing.assert_array_equal(soundfile.read(path, dtype="int16")[0], extremes(16))


@pytest.mark.parametrize(
    ("name", "options", "error", "cause"),
    [
        ("y.mp3", {}, InputError, "must end in .wav, .npy, .csv"),
        ("y.wav", {"rate_hz": None}, InputError, "give --rate"),
        ("y.wav", {"bits": 12}, ValueError, "12-bit codes"),
        ("y.npy", {"samples": 4}, ValueError, "3 samples were written"),
    ],
)
def test_a_failure_leaves_the_old_file_alone(tmp_path, name, options, error, cause):
    path = tmp_path / name
    path.write_text("old")
    with pytest.raises(error, match=cause):
        write(path, extremes(16), **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_overwritten(tmp_path):
    path = tmp_path / "x.csv"
    path.write_text("1,2\n")
    with pytest.raises(InputError, match="is an input"):
        write(path, extremes(16), inputs=[path])
    assert path.read_text() == "1,2\n"
