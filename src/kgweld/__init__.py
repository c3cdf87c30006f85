"""Fuse knowledge graphs and tables from many sources into one graph you can trust."""
