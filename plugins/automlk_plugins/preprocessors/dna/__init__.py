"""Descriptions of DNA."""
