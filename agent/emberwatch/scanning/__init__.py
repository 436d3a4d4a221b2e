"""Judging files and folders once, on all cores, storing nothing."""

from emberwatch.scanning.scanner import scan

__all__ = ["scan"]
