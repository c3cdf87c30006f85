"""Reading texts against a graph. No model is imported or downloaded unless a user names one."""

from kgweld.text.encoder import load_encoder

__all__ = ["load_encoder"]
