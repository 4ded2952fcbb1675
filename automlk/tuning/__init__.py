"""The inner loop: one optimiser for every kernel and criterion."""
