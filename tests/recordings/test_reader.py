"""Formats, channel choice and scaling, through the one reader."""

import tracemalloc
from pathlib import Path

import edfio
import numpy as np
import pytest
import soundfile
from scipy.io import savemat

from fxbss.errors import InputError
from fxbss.recordings.reader import open_recording, read_signals
from fxbss.recordings.selection import Selection

SHARED = Path(__file__).parents[3] / "shared" / "data"
CODES = np.random.default_rng(0).integers(-32768, 32768, (100, 3))
CODES[:2, 0] = -32768, 32767


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(paths, *, count=3, bits=16, design_rate_hz=None, **selection):
    return open_recording(
        paths,
        channels=count,
        input_bits=bits,
        rate_hz=design_rate_hz,
        selection=Selection(**selection),
    )


def npy(values, name="x.npy"):
    np.save(name, values)
    return name


def audio(values, name="x.wav", subtype="FLOAT", rate_hz=8000, **options):
    soundfile.write(name, values, rate_hz, subtype, **options)
    return name


def mat(**variables):
    savemat("x.mat", variables)
    return "x.mat"


def edf(*signals):
    edfio.Edf(signals).write("x.edf")
    return "x.edf"


def text(values, form):
    np.savetxt("x.csv", values, form, delimiter=",")
    return "x.csv"


SAME_RECORDING = {
    "16-bit WAV": lambda: audio(CODES.astype(np.int16), subtype="PCM_16"),
    "24-bit FLAC": lambda: audio(CODES.astype(np.int16), "x.FLAC", "PCM_24"),
    "RF64": lambda: audio(CODES.astype(np.int16), subtype="PCM_32", format="RF64"),
    "float WAV": lambda: audio(CODES / 32768),
    "npy": lambda: npy(CODES),
    "big-endian npy": lambda: npy(CODES.astype(">i2")),
    "channels-first npy": lambda: npy(CODES.T.copy()),
    "npy of fractions": lambda: npy((CODES / 32768).astype(np.float32)),
    "npy with time": lambda: npy(np.c_[np.arange(100) / 250, CODES]),
    "npz": lambda: np.savez("x.npz", data=CODES, fs=250) or "x.npz",
    "MAT of doubles": lambda: mat(val=CODES.T.astype(float), t=np.arange(100), note="hello"),
    "MAT structure": lambda: mat(EEG={"data": CODES, "srate": 250}),
    "text": lambda: text(CODES, "%d"),
    "text with points": lambda: text(CODES, "%.1f"),
    "text of fractions": lambda: text(CODES / 32768, "%.7f"),
    "EDF": lambda: edf(
        *(
            edfio.EdfSignal.from_digital(column, 100, physical_range=(-5, 5))
            for column in CODES.T.astype(np.int16, order="C")
        )
    ),
    "a file each": lambda: [
        audio(CODES[:, 0] / 32768),
        npy(CODES[:, 1]),
        text(CODES[:, 2], "%d"),
    ],
}


@pytest.mark.parametrize("form", SAME_RECORDING)
def test_one_recording_gives_the_same_bits_in_every_form(form):
    recording = opened(SAME_RECORDING[form]())
    assert recording.samples == 100
    assert recording.read().dtype == np.int32
    np.testing.assert_array_equal(recording.read(), CODES)
    blocks = list(recording.blocks(64))
    assert [len(block) for block in blocks] == [64, 36]
    np.testing.assert_array_equal(np.concatenate(blocks), CODES)


def test_audio_is_rounded_to_the_input_width_and_may_touch_full_scale():
    path = audio([[1.0, -1.0], [0.5 + 0.6 / 128, 0.4 / 128]])
    recording = opened(path, count=2, bits=8)
    assert recording.read().tolist() == [[127, -128], [65, 0]]
    assert (recording.is_audio, recording.rate_hz, recording.notes) == (True, 8000, ())
    assert opened(path, count=2, bits=24).read()[0].tolist() == [2**23 - 1, -(2**23)]


def test_loud_float_audio_needs_the_scale_that_the_error_names():
    path = audio([[1.5, -0.5], [0, 0]])
    with pytest.raises(InputError, match=r"peaks at 1\.5.*--full-scale 2$"):
        opened(path, count=2)
    assert opened(path, count=2, full_scale=2).read()[0].tolist() == [24576, -8192]


def test_codes_that_do_not_fit_name_both_cures():
    path = npy([[32768, 0], [1, -4], [0, 0]])
    with pytest.raises(InputError, match=r"32768 does not fit.*input_bits = 17.*scale 65536"):
        opened(path, count=2)
    assert opened(path, count=2, full_scale=65536).read()[:2].tolist() == [[16384, 0], [0, -2]]


@pytest.mark.parametrize(("unit", "full_scale"), [(1, 256), (2.0**-20, 2.0**-12)])
def test_physical_units_get_one_stated_scale(unit, full_scale):
    recording = opened(npy(np.array([[100.5, 1], [-50, 0.3], [0, 0]]) * unit), count=2)
    assert recording.full_scales == (full_scale, full_scale)
    assert recording.read()[:2].tolist() == [[12864, 128], [-6400, 38]]
    assert f"full scale is ±{full_scale:.10g}" in recording.notes[0]


def test_quiet_audio_saved_as_fractions_keeps_its_codes():
    np.testing.assert_array_equal(opened(npy(CODES // 4096 / 32768)).read(), CODES // 4096)


def test_channels_are_chosen_in_the_order_given_across_files():
    paths = [npy(CODES[:, :2], "pair.npy"), npy(CODES[:, 2], "far.npy")]
    recording = opened(paths, channels=(1, "FAR", "0"))
    np.testing.assert_array_equal(recording.read(), CODES[:, [1, 2, 0]])
    assert recording.names == ("channel 1", "far", "channel 0")
    np.testing.assert_array_equal(opened(paths, channels=("2-0",)).read(), CODES[:, ::-1])


def test_layout_of_small_and_square_arrays():
    assert opened(npy(CODES[:1])).read().tolist() == CODES[:1].tolist()
    assert "square" in opened(npy(CODES[:3])).notes[0]
    assert opened("x.npy", layout="channels-first").read().tolist() == CODES[:3].T.tolist()


def test_a_ramp_is_a_signal_when_the_design_has_a_channel_for_it():
    ramp = np.c_[np.arange(100), CODES[:, :2]]
    np.testing.assert_array_equal(opened(npy(ramp)).read(), ramp)
    np.testing.assert_array_equal(opened("x.npy", count=2).read(), CODES[:, :2])


def test_mat_variables_and_rate():
    path = mat(a=CODES[:, 0], b=CODES[:, 1], Fs=500)
    recording = opened(path, count=2, variables=("b", "a"))
    assert (recording.names, recording.rate_hz) == (("b", "a"), 500)
    np.testing.assert_array_equal(recording.read(), CODES[:, [1, 0]])


def test_edf_channels_share_one_unit_and_one_rate():
    wave = np.linspace(-1, 1, 100)
    path = edf(
        edfio.EdfSignal(100 * wave, 100, label="EEG Fp1", physical_dimension="uV"),
        edfio.EdfSignal(0.2 * wave, 100, label="ECG", physical_dimension="mV"),
        edfio.EdfSignal(wave[:10], 10, label="Pulse"),
        edfio.EdfSignal(wave, 100, label="Status"),
    )
    with pytest.raises(InputError, match=r"mixes rates.*Pulse at 10 Hz"):
        opened(path)
    recording = opened(path, count=2, channels=("fp1", "ECG"), full_scale=400)
    assert recording.read()[-1].tolist() == [8192, 16384]
    assert "±400 µV" in recording.notes[0]


def test_the_rate_comes_from_the_flag_then_the_file_then_the_design():
    assert opened(npy(CODES)).rate_hz is None
    assert opened("x.npy", design_rate_hz=250).rate_hz == 250
    path = audio(CODES / 32768)
    with pytest.raises(InputError, match="at 8000 Hz but the design is for 16000 Hz"):
        opened(path, design_rate_hz=16000)
    assert opened(path, design_rate_hz=16000, rate_hz=16000).rate_hz == 16000


def damaged(name, content=b"not a recording \xff" * 30):
    Path(name).write_bytes(content)
    return name


def cut(name):
    return damaged(name, Path(name).read_bytes()[:-120])


@pytest.mark.parametrize(
    ("make", "selection", "cause"),
    [
        (lambda: "missing.wav", {}, "there is no file"),
        (lambda: damaged("x.wav", b""), {}, "is empty"),
        (lambda: damaged("x.xlsx"), {}, "cannot tell the format"),
        *[
            (lambda suffix=suffix: damaged(f"x.{suffix}"), {}, f"cannot read x.{suffix} as")
            for suffix in ("wav", "npy", "npz", "mat", "edf", "bdf")
        ],
        (lambda: damaged("x.csv"), {}, "not UTF-8"),
        (lambda: damaged("x.mat", b"MATLAB 7.3".ljust(124) + b"\0\2IM"), {}, "'-v7'"),
        (lambda: cut(npy(CODES)), {}, "cannot read x.npy"),
        (lambda: cut(audio(CODES / 32768, "x.flac", "PCM_16")), {}, "cannot read x.flac"),
        (lambda: audio(np.zeros((0, 3))), {}, "no samples"),
        (lambda: npy(np.zeros((0, 3))), {}, "no samples"),
        (lambda: npy(CODES * 1j), {}, "complex"),
        (lambda: npy(np.zeros((4, 3, 2))), {}, r"shaped \(4, 3, 2\)"),
        (lambda: npy(np.r_[CODES, [[0, np.nan, 0]]]), {}, "sample 100 of channel 1 is NaN"),
        (lambda: audio([[0, 0, np.inf]]), {}, "sample 0 of channel 2 is infinite"),
        (lambda: npy(CODES[:, :2]), {}, "has 2 channels but the design has 3"),
        (lambda: npy(np.c_[CODES, CODES]), {}, "choose 3 with --channels, from 0 to 5"),
        (lambda: npy(CODES), {"channels": (0, 1)}, "chooses 2 channels"),
        (lambda: npy(CODES), {"channels": ("1-3",)}, "no channel '3'; its channels are 0 to 2"),
        (lambda: npy(CODES), {"channels": (0, 1, 1)}, "channel 1 more than once"),
        (lambda: npy(CODES), {"full_scale": 100}, "would be clipped"),
        (lambda: npy(CODES), {"full_scale": float("nan")}, "positive number"),
        (lambda: mat(x=CODES, y=CODES), {}, r"x \(100×3\), y \(100×3\); choose with --variable"),
        (lambda: mat(x=CODES), {"variables": ("z",)}, "no array 'z'"),
        (lambda: [npy(CODES[:, :2]), npy(CODES[1:, 2], "y.npy")], {}, "cut them to one length"),
        (
            lambda: [audio(np.zeros((9, 2))), audio(np.zeros(9), "y.wav", rate_hz=16000)],
            {},
            "resample them to one rate",
        ),
    ],
)
def test_bad_input_names_its_cause(make, selection, cause):
    with pytest.raises(InputError, match=cause):
        opened(make(), **selection).read()


def test_a_cut_wav_is_read_with_a_note():
    recording = opened(cut(audio(CODES / 32768)))
    np.testing.assert_array_equal(recording.read(), CODES[:90])
    assert "not as long as its header says" in recording.notes[0]


@pytest.mark.parametrize("save", [npy, audio])
def test_long_files_are_never_held_whole(save):
    path = save(np.full((2_000_000, 3), 0.25, np.float32))
    tracemalloc.start()
    total = sum(int(block.sum()) for block in opened(path).blocks())
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 6_000_000 * 8192
    assert peak_bytes < 12e6


def test_references_are_read_unscaled_with_any_channel_count():
    references = read_signals([npy(CODES * 1e3), audio(CODES[:, 0] / 8192)])
    np.testing.assert_array_equal(references.values, np.c_[CODES * 1e3, CODES[:, 0] / 8192])
    assert references.rate_hz == 8000
    with pytest.raises(InputError, match="NaN"):
        read_signals(npy([0, np.nan]))


@pytest.mark.skipif(not SHARED.is_dir(), reason="the public recordings are not present")
@pytest.mark.parametrize(
    ("pattern", "shape", "rate_hz"),
    [
        ("daisy/foetal_ecg.dat", (2500, 8), 250),
        ("daisy/variant_2497rows.dat", (2497, 8), 250),
        ("daisy/variant_cr_tabs.dat", (2500, 8), 500),
        ("adfecgdb/*.mat", (60000, 6), None),
        ("eeg/test.edf", (15360, 16), 256),
        ("eeg/test.bdf", (15360, 16), 256),
        ("wav_formats/*-5bit.wav", (9, 5), 8000),
        ("wav_formats/*-float-be.wav", (441, 2), 44100),
    ],
)
def test_public_recordings(pattern, shape, rate_hz):
    recording = opened(sorted(SHARED.glob(pattern)), count=shape[1])
    codes = recording.read()
    assert (codes.shape, recording.rate_hz) == (shape, rate_hz)
    assert 8192 <= np.abs(codes).max() <= 32768
