"""The `fastpose` command.

Each subcommand is a module here with `add_arguments(parser)` and `run(arguments) -> exit status`.
Only the chosen one is imported, so that the command starts fast.
"""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

import fastpose

COMMANDS = {
    "estimate": "find the heads in photos and write their poses",
    "track": "follow heads through video files or a live camera",
    "train": "train a model on your own labelled images",
    "evaluate": "score a method or a model on labelled images",
    "demo": "run all three methods on a sample photo",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="fastpose", description="Which way heads are turned.")
    parser.add_argument("--version", action="version", version=f"fastpose {fastpose.__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary)
        if name in argv[:1]:
            command = import_module(f"fastpose.cli.{name}")
            subparser.description = command.__doc__
            command.add_arguments(subparser)
    arguments = parser.parse_args(argv)
    quieten_libraries()
    try:
        status = command.run(arguments)
        sys.stdout.flush()  # so that a closed pipe is met here
        return status
    except KeyboardInterrupt:
        print("fastpose: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again on its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OSError, ValueError) as error:
        print(f"fastpose: {describe(error)}", file=sys.stderr)
        return 1


def quieten_libraries() -> None:
    # Pillow's remarks on odd tags name no file, and the picture is read all the same.
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


def describe(error: Exception) -> str:
    """An error's message for a person, without Python's error numbers."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
