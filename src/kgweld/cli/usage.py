"""A verb's help, with its arguments as the manual writes them. Typer would add braces and Python's types."""

from typing import Any

from typer.core import TyperArgument, TyperCommand


class Verb(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        needed = [
            str(param.metavar) if isinstance(param, TyperArgument) else f"{param.opts[-1]} {param.metavar}"
            for param in self.params
            if param.required or isinstance(param, TyperArgument)
        ]
        return [*needed, "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        params = self.get_params(ctx)
        arguments = [(param.metavar, param.help) for param in params if isinstance(param, TyperArgument)]
        options = [param.get_help_record(ctx) for param in params if not isinstance(param, TyperArgument)]
        for title, rows in ("Arguments", arguments), ("Options", options):
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)
