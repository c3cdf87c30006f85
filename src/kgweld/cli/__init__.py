"""The command: a thin shell over the Python functions of the same names."""

import atexit
import gc

from kgweld.cli.verbs import app


def main() -> None:
    """Run the command line."""
    # Imports make many objects and little garbage. Searching them, now and at exit, slows small jobs.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    app(prog_name="kgweld")
