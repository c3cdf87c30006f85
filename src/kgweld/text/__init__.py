"""Pretrained text models. Nothing here is imported, and nothing downloaded, unless a user names a model."""

from kgweld.text.encoder import load_encoder

__all__ = ["load_encoder"]
