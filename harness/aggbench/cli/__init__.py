"""The command line. Exit status: 0 done, 1 a finding, 2 bad input or usage."""

import atexit
import gc
import io
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from aggbench.cli import commands
from aggbench.errors import InputError

# A paragraph that opens with \b is printed as it stands.
_EPILOG = """\b
To start:
  aggbench run worked-examples
  aggbench run predictions.csv --target y

Exit status: 0 done, 1 a finding, 2 bad input or usage."""


def build_app() -> typer.Typer:
    """The application, with one command for each module of `commands`."""
    app = typer.Typer(
        help="Score ways to combine predictors on approximation gap, estimation excess and "
        "bound tightness.",
        epilog=_EPILOG,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_main_options)
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{module.name}").command
        # Given as the short help, the first line is wrapped in the list instead of being cut off.
        summary = command.__doc__.partition("\n")[0]
        app.command(module.name.replace("_", "-"), short_help=summary)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"aggbench {version('aggbench')}")
        raise typer.Exit


def _main_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit."""
    if arguments is None:  # The process is ours alone.
        # Searching the libraries' objects for garbage, as they load and at exit, would take a
        # fifth of a small run.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not end a finished run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app()(arguments, prog_name="aggbench")
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
