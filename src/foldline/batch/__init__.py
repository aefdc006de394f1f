"""Runs from files to files: checked first, written whole, and resumable."""
