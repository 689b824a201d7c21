"""`make bench`: every benchmark, or those named. Place and route makes a first run take an hour."""

import argparse
from importlib import import_module

NAMES = (
    "model",
    "commands",
    "cosim",
    "separation",
    "convolutive",
    "tuning",
    "mutation",
    "hardware",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    chosen = parser.parse_args().names or NAMES
    if unknown := set(chosen) - set(NAMES):
        parser.error(f"there is no benchmark {unknown.pop()!r}")
    for name in chosen:
        print(f"\n## {name}", flush=True)
        import_module(f"benchmarks.{name}").main()
