"""`--reference FILE...`, for the commands that can score against known sources."""

import click

from fxbss.cli.common import EXISTING_FILE

FLAG = "--reference"

reference_option = click.option(
    FLAG,
    "references",
    metavar="FILE...",
    multiple=True,
    type=EXISTING_FILE,
    help="The true sources: one file for each, or one with a channel for each. Put it after INPUT.",
)


class WithReferences(click.Command):
    """Lets the flag take every file that follows it, as a shell's wildcard gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for argument in args:
            if spread[-2:-1] == [FLAG] and not argument.startswith("-"):
                spread.append(FLAG)
            spread.extend(argument.split("=", 1) if argument.startswith(f"{FLAG}=") else [argument])
        return super().parse_args(ctx, spread)
