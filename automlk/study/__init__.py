"""The outer loop: the space of candidates, proposals, trials, their journal, and the blend."""
