"""Fitting one candidate, the predictor made of several, and the file that holds it."""
