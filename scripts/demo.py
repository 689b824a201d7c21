"""`make demo`: one recording from the golden model to checked Verilog."""

import shlex
import subprocess
import sys
from pathlib import Path

DESIGN = "examples/speech.toml"
FOLDER = Path("build/demo")


def input_files(given: str) -> list[str]:
    """`given` is one path, which may hold spaces, or one path for each channel."""
    whole = Path(given).expanduser()
    if not whole.exists():
        try:
            parts = [Path(word).expanduser() for word in shlex.split(given)]
        except ValueError:
            parts = []
        if any(part.is_file() for part in parts):
            return [str(part) for part in parts]
    return [str(whole)]


def run(shown: str, program: list[str], *arguments: str | Path) -> None:
    words = [str(argument) for argument in arguments]
    print(f"\n$ {shown} {shlex.join(words)}", flush=True)
    if status := subprocess.run([*program, *words], check=False).returncode:
        sys.exit(status)


def fxbss(*arguments: str | Path) -> None:
    run("fxbss", [sys.executable, "-m", "fxbss"], *arguments)


def main(given: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not given:
        given = str(FOLDER / "mixture.wav")
        run("python", [sys.executable], "examples/make_mixture.py", given)
    inputs = input_files(given)
    # Arrays and tables have no sample rate to give a WAV file.
    is_table = Path(inputs[0]).suffix.lower() in (".npy", ".csv", ".tsv", ".txt", ".dat", ".mat")
    separated = FOLDER / ("separated.npy" if is_table else "separated.wav")
    fxbss("separate", DESIGN, *inputs, "-o", separated)
    fxbss("generate", DESIGN, "-o", FOLDER / "core")
    fxbss("cosim", DESIGN, *inputs)
    fxbss("compare", DESIGN, *inputs, "-o", FOLDER / "compare")
    print(f"\nEverything is in {FOLDER}.")


if __name__ == "__main__":
    try:
        main(sys.argv[1] if len(sys.argv) > 1 else "")
    except KeyboardInterrupt:
        sys.exit(130)
