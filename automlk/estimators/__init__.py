"""The scikit-learn estimators. Their public names are those in `automlk.__all__`."""
