"""Checks that a run must pass before it replaces the last one."""
