"""What users would pick instead. Each takes the training part and returns a function from rows to scores."""

import warnings

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from automlk.numerics.machine import available_cores


def svm_grid(X, y, is_classification, seconds):
    scaler = StandardScaler().fit(X)
    grid = {"C": [0.1, 1, 10, 100], "gamma": np.array([0.03, 0.1, 0.3, 1, 3]) / X.shape[1]}
    if is_classification:
        search = GridSearchCV(SVC(max_iter=100_000), grid, scoring="roc_auc", cv=5, n_jobs=available_cores())
    else:
        inner = GridSearchCV(
            SVR(max_iter=100_000), grid, scoring="neg_mean_squared_error", cv=5, n_jobs=available_cores()
        )
        search = TransformedTargetRegressor(inner, transformer=StandardScaler())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        search.fit(scaler.transform(X), y)
    return lambda rows: (search.decision_function if is_classification else search.predict)(scaler.transform(rows))


def _scores(model, is_classification):
    return (lambda rows: model.predict_proba(rows)[:, 1]) if is_classification else model.predict


def random_forest(X, y, is_classification, seconds):
    forest = (RandomForestClassifier if is_classification else RandomForestRegressor)(
        300, random_state=0, n_jobs=available_cores()
    )
    return _scores(forest.fit(X, y), is_classification)


def lightgbm(X, y, is_classification, seconds):
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = (LGBMClassifier if is_classification else LGBMRegressor)(random_state=0, verbose=-1)
    return _scores(model.fit(X, y), is_classification)


def flaml(X, y, is_classification, seconds):
    """With the time that automlk took, and the same cores."""
    from flaml import AutoML

    task, metric = ("classification", "roc_auc") if is_classification else ("regression", "rmse")
    model = AutoML()
    model.fit(X, y, task=task, metric=metric, time_budget=seconds, n_jobs=available_cores(), seed=0, verbose=0)
    return _scores(model, is_classification)


PEERS = {"SVM grid": svm_grid, "random forest": random_forest, "LightGBM": lightgbm, "FLAML": flaml}
