"""Encodings of grey-level images, and knowledge of how they vary."""
