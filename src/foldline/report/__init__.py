"""Predictions for people to look at."""
