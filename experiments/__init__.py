"""Regenerates the tables and figures of docs/accuracy.md."""
