"""The command: a thin shell over the Python functions of the same names."""

from kgweld.cli.verbs import app


def main() -> None:
    """Run the command line."""
    app(prog_name="kgweld")
