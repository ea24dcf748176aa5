"""The `sgpc` command. Each subcommand is the function named like its module."""

import atexit
import gc
import importlib
import io
import logging
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import typer
import typer.core

import sgpc
from sgpc.cli.common import fail
from sgpc.jobs.outcome import FAULTS, describe

COMMANDS = ("demo", "encode", "decode", "convert", "merge", "info", "verify", "recover", "view", "segment", "bench")
LIVE = ("compress", "decompress")
TRAINED = ("ordered", "octree", "latent", "segmenter")


def main() -> None:
    # Imports make many objects and no garbage, so looking for it is a tenth of a short run's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("sgpc").setLevel(logging.INFO)
    stops = _raise_on_signals()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show is escaped. A line that cannot be written fails here, and not at exit.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        sys.exit(application(sys.argv[1:])(prog_name="sgpc", standalone_mode=False))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except typer.Abort:  # Typer's name for an EOFError.
        fail("the input ended too soon")
    except FAULTS as error:
        if stops:  # A library took the interruption for a failed read or write.
            sys.exit(128 + stops[0])
        fail(describe(error))
    except Exception as error:
        if not hasattr(error, "format_message"):  # A usage error, whose class differs between versions of Typer.
            raise
        if type(error).__name__ == "NoArgsIsHelpError":
            sys.exit(error.format_message())
        fail(_with_advice(error.format_message()), status=2)


def _with_advice(usage_error: str) -> str:
    if "extra argument" in usage_error:  # As after `sgpc encode *.las`.
        return f"{usage_error.rstrip('.')}; for several files give their folder, or see --help"
    return usage_error if usage_error.endswith("?") else f"{usage_error.rstrip('.')}; see --help"


def _raise_on_signals() -> list[int]:
    """So that partial output is removed. The list gets each signal's number."""
    stops: list[int] = []

    def stop(number: int, _: object) -> None:
        stops.append(number)
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    return stops


def application(arguments: list[str]) -> typer.Typer:
    """Only the subcommand that `arguments` name is imported, if they name one."""
    app = _group("Compress point clouds, with a scene graph and an error bound.")

    @app.callback()
    def options(
        version: bool = typer.Option(
            False, "--version", help="Show the version.", callback=_show_version, is_eager=True
        ),
    ) -> None: ...

    first, second = [*arguments, "", ""][:2]
    if first not in ("train", "ros"):
        for name in _wanted(COMMANDS, first):
            app.command(name, cls=_Command)(_function(name, name))
    if first in COMMANDS:
        return app
    train = _group("Fit a model to your own clouds.")
    ros = _group("Compress and decompress a live topic of ROS 2.")
    if first == "train":
        for name in _wanted(TRAINED, second):
            train.command(name, cls=_Command)(_function(f"train_{name}", f"train_{name}"))
    if first == "ros":
        settings = {"allow_extra_args": True, "ignore_unknown_options": True}  # For --ros-args.
        for name in LIVE:
            ros.command(name, cls=_Command, context_settings=settings)(_function("ros", name))
    for name, group in (("train", train), ("ros", ros)):
        group.callback()(lambda: None)  # Or Typer would take a group of one command for that command.
        app.add_typer(group, name=name)
    return app


class _Command(typer.core.TyperCommand):
    """Refuses an option that is given twice and takes one value. Typer would use the last without a word."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given: Any = self.make_parser(ctx).parse_args(list(args))[2]
        for option, count in Counter(given).items():
            is_plain_flag = getattr(option, "is_flag", False) and not option.secondary_opts
            if count > 1 and not (option.multiple or is_plain_flag):
                ctx.fail(f"{option.opts[0]} is given {count} times, but takes one value")
        return super().parse_args(ctx, args)


def _group(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def _wanted(names: tuple[str, ...], given: str) -> Iterable[str]:
    return [given] if given in names else names


def _function(module: str, name: str) -> Callable[..., None]:
    return getattr(importlib.import_module(f"sgpc.cli.{module}"), name)


def _show_version(is_given: bool) -> None:
    if is_given:
        print(f"sgpc {sgpc.__version__}")
        raise typer.Exit
