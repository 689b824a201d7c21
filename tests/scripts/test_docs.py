import re
import tomllib

import pytest

from fxbss.spec.design import Design
from scripts.docs import GENERATED, ROOT


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


def without_tool_versions(text):
    return [line for line in text.splitlines() if not re.search(r"(Yosys|Amaranth) \d", line)]


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_file_is_current(name):
    stored, fresh = (ROOT / name).read_text(), GENERATED[name]()
    is_current = without_tool_versions(stored) == without_tool_versions(fresh)
    assert is_current, f"{name} is out of date; run `make docs`"


def test_the_design_files_in_the_manual_load():
    for block in blocks("docs/design-file.md", "toml"):
        assert Design(**tomllib.loads(block)).channels == 2


def test_the_python_on_the_control_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("docs/control.md", "python")), {})
    assert (tmp_path / "weights.json").exists()
