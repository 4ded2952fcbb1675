"""Scores and how sure they are: decisions from outputs, metrics, splits and intervals."""
