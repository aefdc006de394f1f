"""Readers and writers, one family of formats a file."""
