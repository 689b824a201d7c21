"""Each tutorial's commands, run as a reader would type them."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from fxbss.support.tools import search_path

ROOT = Path(__file__).resolve().parents[1]
TUTORIALS = sorted((ROOT / "docs/tutorials").glob("*.md"))


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [shlex.split(line) for block in blocks for line in block.splitlines()]


def test_every_link_in_the_docs_leads_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    link = re.compile(r"\]\((?!http)([^)#]*)#?([^)]*)\)")
    links = [
        (page, *found)
        for page in pages
        for found in link.findall(
            re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
        )
    ]
    assert len(links) > len(pages)
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), (page, path)
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            anchors = [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]
            assert anchor in anchors, (page, path, anchor)


@pytest.mark.full
@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_runs(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    steps = commands(page)
    assert len(steps) >= 5
    for words in steps:
        done = subprocess.run(
            words,
            cwd=tmp_path,
            env=os.environ | {"PATH": search_path()},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, (words, done.stdout, done.stderr)
        if words[:2] == ["fxbss", "compare"]:
            assert done.stdout.startswith("Fixed point separated"), done.stdout
