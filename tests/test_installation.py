"""fxbss installed outside the checkout. Building it fetches setuptools from the package index."""

import json
import shutil
import site
import sys
import venv
from pathlib import Path

import pytest

from fxbss.support import tools

ROOT = Path(__file__).parents[1]
NOT_SOURCE = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__")


def pip(*arguments, cwd):
    tools.run(sys.executable, ["-m", "pip", "--disable-pip-version-check", *arguments], cwd=cwd)


def wheel(source):
    # As in a clone that has no symbolic links.
    for link in filter(Path.is_symlink, list((source / "src/fxbss").iterdir())):
        link.unlink()
    pip("wheel", "--no-deps", ".", cwd=source)
    return next(source.glob("*.whl"))


def git_url(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Test"]):
        tools.run("git", arguments, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.full
@pytest.mark.parametrize("package", [wheel, git_url])
def test_generate_and_cosim_work(package, tmp_path):
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=NOT_SOURCE)
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=True)
    pip("--python", environment / "bin/python", "install", "--no-deps", package(source), cwd=source)
    shutil.rmtree(source)
    # This lends the dependencies but not the editable fxbss, whose own .pth file is not read.
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))

    def installed(program, *arguments):
        variables = {"PYTHONPATH": "", "FXBSS_CACHE": str(tmp_path / "cache")}
        return tools.run(
            environment / "bin" / program, arguments, cwd=tmp_path, env=variables
        ).output

    assert str(ROOT / "src") not in installed("python", "-c", "import sys; print(sys.path)")
    assert str(packages) in installed("python", "-c", "import fxbss.rtl as r; print(r.__file__)")
    installed("fxbss", "init", "mics.toml")
    installed("fxbss", "generate", "mics.toml", "--samples", "200", "-o", "core")
    assert "PASS: 200 samples" in tools.run("make", ["test"], cwd=tmp_path / "core").output
    output = installed("fxbss", "cosim", "mics.toml", "--json")
    figures = json.loads(output[output.index("{") :])
    assert figures["samples"] > 0
    assert figures["mismatches"] == 0
