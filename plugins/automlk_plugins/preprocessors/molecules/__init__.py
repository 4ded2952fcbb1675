"""Descriptions of molecules."""
