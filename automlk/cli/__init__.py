"""The `automlk` command."""
