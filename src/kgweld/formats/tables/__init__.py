"""Readers of delimited files, workbooks and frames."""
