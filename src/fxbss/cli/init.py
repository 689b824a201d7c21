"""`fxbss init`: write a design file to start from."""

import os
from pathlib import Path

import click

from fxbss.cli.common import NEW_FILE, finish, json_option
from fxbss.errors import DesignError, InputError
from fxbss.spec.rules import RULES
from fxbss.support.files import whole_file
from fxbss.support.progress import say


@click.command("init", context_settings={"show_default": True})
@click.argument("file", type=NEW_FILE, default="design.toml")
@click.option("--rule", type=click.Choice(list(RULES)), default="modified", help="Learning rule.")
@click.option("--channels", metavar="N", default=2, help="Sensors in, and sources out.")
@click.option("--taps", metavar="N", default=1, help="Filter length; 1 is a plain matrix.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@json_option
def command(file: Path, rule: str, channels: int, taps: int, force: bool, as_json: bool) -> None:
    """Write a commented design file, design.toml by default."""
    from fxbss.spec.design import Design
    from fxbss.spec.keys import commented
    from fxbss.spec.names import name_from_stem
    from fxbss.spec.resolve import require_fixed_point

    if os.path.lexists(file) and not force:
        raise InputError(f"{file} exists; name another file, or replace it with --force")
    design = Design(name=name_from_stem(file.stem), rule=rule, channels=channels, taps=taps)
    with whole_file(file) as draft:
        draft.write_text(commented(design), encoding="utf-8")
    try:
        require_fixed_point(design.spec)
    except DesignError as reason:
        say(f"Note: {reason}")
    finish(
        {"file": file} | design.given_keys(),
        f"Wrote {file}: the core {design.name}, {rule} rule, {channels} channels, {taps} tap(s).",
        as_json=as_json,
    )
