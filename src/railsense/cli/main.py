"""The `railsense` command."""

import importlib
import io
import signal
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NoReturn

import typer

import railsense
from railsense import own_process, progress
from railsense.errors import MisfitWarning, RailsenseError, RailsenseWarning

# Each is a module of this package with a function `command`.
COMMANDS: tuple[str, ...] = (
    "demo",
    "inspect",
    "train",
    "evaluate",
    "scan",
    "compare",
    "review",
    "watch",
    "features",
    "study",
    "simulate",
)

app = typer.Typer(
    help="Turn sound or vibration recorded on a rail vehicle into a list of track problems.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"max_content_width": 100},
)
for _name in COMMANDS:
    app.command(_name)(importlib.import_module(f"railsense.cli.{_name}").command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"railsense {railsense.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _show_bar(items: Iterable[Any], description: str, total: int | None) -> Iterable[Any]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, escape(description), total=total, console=console, transient=True)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main() -> None:
    """Run a command. Bad input ends it with one plain message and exit status 2."""
    own_process.tune()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Redirected on Windows, it cannot write a μ.
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.stderr.isatty():
        progress.display.set(_show_bar)
    with warnings.catch_warnings(), _tidy_when_terminated():
        warnings.simplefilter("default", RailsenseWarning)
        warnings.simplefilter("ignore", MisfitWarning)
        warnings.showwarning = _show_warning
        try:
            app(prog_name="railsense")
        except (RailsenseError, OSError) as error:
            _fail(str(error))
        except ModuleNotFoundError as error:  # as in the small install for a computer on board
            _fail(
                f"this needs {error.name}, which is not installed. "
                "In a checkout of railsense, run: pip install ."
            )


@contextmanager
def _tidy_when_terminated() -> Iterator[None]:
    """Unwind on SIGTERM as on Ctrl-C, so that no half-written file and no worker is left."""
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _fail(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)
