"""`python -m kgweld`."""

from kgweld.cli import main

main()
