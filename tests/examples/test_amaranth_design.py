import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples/amaranth_design.py"


def test_the_core_works_inside_another_design(capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "400 samples equal" in capsys.readouterr().out
