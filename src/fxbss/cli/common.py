"""Arguments and reporting that the commands share."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

design_argument = click.argument("design_file", metavar="DESIGN", type=EXISTING_FILE)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def finish(figures: Mapping[str, Any], text: str, *, as_json: bool, passed: bool = True) -> None:
    """Print a command's result, and exit with status 1 if its check failed."""
    click.echo(json.dumps(figures, indent=2, default=str, allow_nan=False) if as_json else text)
    if not passed:
        click.get_current_context().exit(1)
