"""The time of the headline command, cold and with features cached, and the share of it that is not learning.

Start-up, Optuna and MLflow take at most the whole of a tracked search with as many trials on 40 rows, where nothing
hides them. Timing the command with and without tracking would mostly measure the noise of the machine, which must be
idle.
"""

import tempfile

import numpy as np
import pandas as pd
from _command import measured_search
from _results import markdown_table

HEADLINE = ("--dataset", "hiva", "--track", "prior")


def main():
    with tempfile.TemporaryDirectory() as folder:
        cache, tiny = f"{folder}/cache", f"{folder}/tiny.csv"
        (result, cold, _), (_, cached, _) = (measured_search(*HEADLINE, cache=cache) for _ in range(2))
        pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=[*"aby"]).to_csv(tiny, index=False)
        words = ("--dataset", tiny, "--test", tiny, "--target", "y", "--trials", result["trials"]["complete"])
        fixed = measured_search(*words)[1]
    header = ["cold", "features cached", "start-up, Optuna and MLflow", "of the cached time"]
    print(markdown_table(header, [[*(f"{value:.1f} s" for value in (cold, cached, fixed)), f"{fixed / cached:.0%}"]]))


if __name__ == "__main__":
    main()
