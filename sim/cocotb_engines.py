"""cocotb and cocotbext-axi, on Icarus Verilog or on Verilator.

cocotb's own runner has no time limit and leaves its children running after an interrupt, so the
simulators are started here.
"""

import os
import pickle
import re
import sys
from abc import abstractmethod
from functools import cache
from importlib.metadata import version
from pathlib import Path

from cocotb_tools import config
from find_libpython import find_libpython

from fxbss.errors import ToolError
from fxbss.sim.engine import Engine, built, identity
from fxbss.sim.script import SCRIPT, Script
from fxbss.sim.subject import Subject
from fxbss.spec.formats import lane_bits
from fxbss.support import tools

OLDEST_VERILATOR = (5, 36)


@cache
def _python_library() -> str:
    if library := os.environ.get("LIBPYTHON_LOC") or find_libpython():
        return library
    package = f"libpython{sys.version_info.major}.{sys.version_info.minor}"
    raise ToolError(
        f"cocotb needs Python's shared library; install it with: sudo apt-get install {package}, "
        "or use --engine compiled"
    )


class _Cocotb(Engine):
    @abstractmethod
    def _command(self, subject: Subject, *, waves: bool) -> tuple[list[str | Path], dict[str, str]]:
        """Build, and return the command that simulates and what it needs in its environment."""

    def _play(
        self, subject: Subject, script: Script, folder: Path, time_limit: float
    ) -> tools.Finished:
        (program, *arguments), env = self._command(subject, waves=script.waves_from is not None)
        if script.waves_from is not None:
            arguments.append(f"+waves_from={script.waves_from}")
        settings = {
            "probes": [(p.signal, p.address, p.is_signed) for p in subject.probes],
            "lane_bytes": lane_bits(subject.design.input_bits) // 8,
            "settle_cycles": subject.settle_cycles,
        }
        (folder / SCRIPT).write_bytes(pickle.dumps((script, settings)))
        env |= {
            "GPI_USERS": f"{_python_library()};{config.pygpi_entry_point()}",
            "PYGPI_PYTHON_BIN": sys.executable,
            "PYTHONPATH": os.pathsep.join(sys.path),
            "COCOTB_TOPLEVEL": subject.top,
            "COCOTB_TEST_MODULES": "fxbss.sim.cocotb_bench",
            "COCOTB_LOG_LEVEL": "WARNING",
            "COCOTB_REWRITE_ASSERTION_FILES": "",
            "TOPLEVEL_LANG": "verilog",
            "OPENBLAS_NUM_THREADS": "1",
        }
        return tools.run(program, arguments, cwd=folder, env=env, time_limit=time_limit)


class Icarus(_Cocotb):
    name = "icarus"
    cycle_seconds, letter_seconds = 30e-6, 0.6e-9

    def require(self) -> None:
        tools.require("iverilog")
        tools.require("vvp")
        _python_library()

    def _command(self, subject: Subject, *, waves: bool) -> tuple[list[str | Path], dict[str, str]]:
        sources = subject.sources(four_state=True, dumps=True)
        arguments = ["-g2012", "-s", subject.top, "-o", "bench.vvp", *sources]

        def build(folder: Path) -> None:
            tools.run("iverilog", arguments, cwd=folder, activity="Compiling with Icarus")

        program = built("bench.vvp", sources, [arguments, identity(tools.require("vvp"))], build)
        return ["vvp", "-n", "-m", config.lib_entry("vpi", "icarus"), program], {}


class Verilator(_Cocotb):
    name = "verilator"
    cycle_seconds, letter_seconds = 45e-6, 0.02e-9

    def require(self) -> None:
        said = tools.run("verilator", ["--version"], cwd=Path.cwd()).output
        found = re.search(r"Verilator (\d+)\.(\d+)", said)
        if not found or (int(found[1]), int(found[2])) < OLDEST_VERILATOR:
            raise ToolError(
                "cocotb needs Verilator {}.{:03} or later, ".format(*OLDEST_VERILATOR)
                + f"and this is {found[0] if found else said.strip()}; install a newer one with: "
                "micromamba install -c conda-forge verilator, or use --engine compiled"
            )
        tools.require("make")
        _python_library()

    def _command(self, subject: Subject, *, waves: bool) -> tuple[list[str | Path], dict[str, str]]:
        verilator = tools.require("verilator")
        main = (config.share_dir / "lib" / "verilator" / "verilator.cpp").read_text("utf-8")
        sources = subject.sources(four_state=False, dumps=waves) | {"main.cpp": main}
        arguments = [
            *("--cc", "--exe", "--build", "--vpi", "--public-flat-rw", "--no-timing"),
            *("-Wno-fatal", "-Wno-lint", "-Wno-style", "--timescale", "1ns/1ns"),
            *("--Mdir", ".", "--prefix", "Vtop", "--top-module", subject.top, "-o", "simulator"),
            *("-LDFLAGS", "-Lcocotb -Wl,-rpath-link,cocotb -lcocotbvpi_verilator"),
            # Python sets the pace, so optimising would only lengthen the build.
            *("-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0"),
            *(["--trace"] if waves else []),
            *sources,
        ]
        # conda-forge's makefiles name a compiler that lies beside Verilator.
        path = os.pathsep.join([tools.search_path(), str(verilator.resolve().parent)])

        def build(folder: Path) -> None:
            # Through a link, because the real folder's path may have a space.
            (folder / "cocotb").symlink_to(config.libs_dir)
            tools.run(
                verilator,
                [*arguments, "-j", str(tools.processors())],
                cwd=folder,
                env={"PATH": path},
                activity="Compiling with Verilator",
            )

        settings = [arguments, identity(verilator), version("cocotb")]
        variable = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
        libraries = filter(None, [str(config.libs_dir), os.environ.get(variable)])
        env = {variable: os.pathsep.join(libraries), "COCOTB_TRUST_INERTIAL_WRITES": "1"}
        return [built("simulator", sources, settings, build)], env
