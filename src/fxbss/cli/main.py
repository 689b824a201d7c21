"""The `fxbss` command: finds a subcommand and turns faults into exit statuses."""

import json
import signal
import sys
from importlib import import_module

import click

from fxbss.errors import FxbssError

# Each is the function `command` in the module of the same name.
COMMANDS = (
    "init",
    "separate",
    "compare",
    "tune",
    "generate",
    "cosim",
    "regress",
    "synth",
    "build",
    "reproduce",
)
BAD_INPUT = 2
INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"fxbss.cli.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fxbss")
def cli() -> None:
    """Turn a design file into a verified blind-source-separation core for an FPGA.

    Exit status: 0 done, 1 a check failed, 2 bad input or a missing tool.
    """


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Unwinding as for Ctrl-C stops child processes and removes drafts.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        sys.exit(cli.main(arguments, prog_name="fxbss", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        message, status = error.format_message(), BAD_INPUT
    except (FxbssError, OSError) as error:
        message, status = str(error), BAD_INPUT
        click.echo(f"Error: {message}", err=True)
    except click.Abort:
        message, status = "interrupted", INTERRUPTED
        click.echo("Interrupted.", err=True)
    if "--json" in arguments:
        click.echo(json.dumps({"error": message}))
    sys.exit(status)
