"""Descriptions of text."""
