import shlex

from typer.testing import CliRunner

from kgweld.cli.verbs import app


def test_no_summary_is_cut_short_in_80_columns():
    listed = CliRunner().invoke(app, ["--help"], terminal_width=78).output.partition("Commands:")[2]
    assert "fuse" in listed and "..." not in listed


def test_each_verb_that_takes_arguments_has_an_example_that_parses(verbs):
    for verb, command in verbs.items():
        if command.params:
            program, name, *rest = shlex.split(command.help.partition("Example: ")[2])
            assert (program, name) == ("kgweld", verb)
            command.make_context(verb, rest)
