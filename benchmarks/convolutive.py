"""Separation of two speakers through filters and rooms, at default settings apart from `taps`."""

import numpy as np

from benchmarks import batch_methods, cases
from benchmarks.cases import mean_ratios, mean_sir_db, worst_sir_db
from benchmarks.table import against, print_table
from fxbss.golden import signals

# RT60 in seconds, and the speakers' azimuths.
CLOSE_PAIR_ROOMS = [
    (0.13, (-45, 45)),
    (0.15, (-60, 30)),
    (0.16, (-80, 50)),
    (0.20, (-40, 60)),
    (0.20, (-30, 30)),
    (0.25, (-70, 70)),
]


def mixtures(recordings):
    """(name, system, taps, target in dB)"""
    yield "Park (19)", signals.park_19(), 40, 27
    yield "Park (20)", signals.park_20(), 100, 27
    for name, room, taps, target in (
        ("Anechoic", "anechoic", 100, 24),
        ("Office", "roomA", 512, 13),
    ):
        system = cases.measured_room(recordings, room)
        if system is None:
            print(f"\n{name}: not measured, as {recordings / 'rir'} lacks its responses.")
        else:
            yield name, system, taps, target


def comparison(name, system, taps, target, speakers):
    mixed = [cases.mixed(pair, system) for pair in speakers]
    ours = [case.separate(taps=taps) for case in mixed]
    informed = [
        case.score(batch_methods.informed_filters(pair, system, taps))
        for case, pair in zip(mixed, speakers, strict=True)
    ]
    return (
        name,
        taps,
        mean_ratios([case.score(case.mixture) for case in mixed]),
        mean_ratios(ours),
        f"{worst_sir_db(ours):.1f}",
        against(f"≥ {target}", worst_sir_db(ours) >= target),
        f"{mean_sir_db([case.separate(taps=taps, floating=True) for case in mixed]):.1f}",
        mean_ratios([case.score(batch_methods.auxiva(case.mixture)) for case in mixed]),
        mean_ratios([case.score(batch_methods.trinicon(case.mixture)) for case in mixed]),
        f"{mean_sir_db(informed):.1f}",
    )


def comparisons(systems, speakers):
    for mixture in systems:
        yield comparison(*mixture, speakers)
    for index, (rt60_s, azimuths) in enumerate(CLOSE_PAIR_ROOMS):
        name = f"5 cm, simulated, RT60 {rt60_s:.2f} s, {azimuths[0]}° and {azimuths[1]}°"
        system = cases.simulated_close_pair(rt60_s, azimuths)
        yield comparison(name, system, 64, 10, [speakers[index], speakers[index - 3]])


def other_settings(systems, speakers):
    for name, system, taps, _ in systems:
        mixed = [cases.mixed(pair, system) for pair in speakers]
        settings = [
            *({"taps": count} for count in (taps, 512, 1024, 4096)),
            {"taps": taps, "direct_filters": "full"},
            {"taps": taps, "conditioning": False},
        ]
        yield name, *(mean_ratios([case.separate(**keys) for case in mixed]) for keys in settings)


def without_causal_inverse(speakers):
    """Park's (20), with one microphone's signal late, or one direct path not minimum-phase."""
    late, echoing = np.pad(signals.park_20(), ((0, 0), (0, 0), (0, 15))), signals.park_20()
    late[0] = np.roll(late[0], 15, axis=1)
    echoing[0, 0, 25] = -1.5
    systems = {
        "Park (20)": signals.park_20(),
        "Microphone 1 is 15 samples late, so speaker 1 reaches microphone 2 first": late,
        "Speaker 1's echo at microphone 1 is 1.5 times the direct sound": echoing,
    }
    for name, system in systems.items():
        mixed = [cases.mixed(pair, system) for pair in speakers]
        yield (
            name,
            mean_ratios([case.score(case.mixture) for case in mixed]),
            mean_ratios([case.separate(taps=100) for case in mixed]),
            mean_ratios([case.score(batch_methods.auxiva(case.mixture)) for case in mixed]),
        )


def main(recordings=cases.DEFAULT_RECORDINGS):
    speakers = cases.pairs(cases.announced_voices(recordings))
    systems = list(mixtures(recordings))
    print_table(
        "Convolutive mixtures (SIR / SDR, dB)",
        [
            *("Mixture", "Taps", "Unprocessed", "fxbss", "Worst SIR", "Target", "Float SIR"),
            *("AuxIVA", "TRINICON", "Informed SIR"),
        ],
        comparisons(systems, speakers),
    )
    print_table(
        "Spare taps and other settings (SIR / SDR, dB)",
        ["Mixture", "Taps as above", "512", "1024", "4096", "Full direct filters", "Bare"],
        other_settings(systems, speakers[1:3]),
    )
    print_table(
        "Mixtures without a causal inverse, 100 taps (SIR / SDR, dB)",
        ["Mixture", "Unprocessed", "fxbss", "AuxIVA"],
        without_causal_inverse(speakers[1:3]),
    )


if __name__ == "__main__":
    main(cases.recordings_folder(__doc__))
