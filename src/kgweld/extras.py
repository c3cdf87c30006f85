"""The optional parts of an installation."""

from importlib.util import find_spec

from kgweld.errors import UsageError

_MODULES = {
    "images": ("PIL",),
    "learn": ("torch", "safetensors"),
    "postgres": ("psycopg",),
    "serve": ("fastapi", "psutil", "uvicorn"),
    "shacl": ("pyshacl",),
    "spark": ("pandas", "pyarrow", "pyspark"),
    "text": ("sentence_transformers",),
}


def installed(extra: str) -> bool:
    return all(find_spec(module) for module in _MODULES[extra])


def require(extra: str, purpose: str) -> None:
    """Stop unless `extra` is installed. `purpose` starts the sentence, as in "A text model"."""
    if not installed(extra):
        raise UsageError(
            f'{purpose} needs the `{extra}` extra. In kgweld\'s folder, run: pip install ".[{extra}]"'
        )
