"""The time of the headline command, cold and with features cached, and the share of it that is not learning.

Start-up and Optuna are at most the whole of an untracked search with as many trials on 40 rows. MLflow's part is what
tracking adds to the cached command, as the difference between the least of two runs each. Needs an idle machine.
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
        result, cold, _ = measured_search(*HEADLINE, cache=cache)
        times = [
            [measured_search(*HEADLINE, *words, cache=cache)[1] for words in ([], ["--no-tracking"])] for _ in "ab"
        ]
        pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=[*"aby"]).to_csv(tiny, index=False)
        words = ("--dataset", tiny, "--test", tiny, "--target", "y", "--trials", result["trials"]["complete"])
        fixed = measured_search(*words, "--no-tracking")[1]
    cached, untracked = np.min(times, axis=0)
    tracking = max(cached - untracked, 0)
    header = ["cold", "cached", "cached and untracked", "start-up and Optuna", "those and MLflow, of the cached time"]
    seconds = [f"{value:.1f} s" for value in (cold, cached, untracked, fixed)]
    print(markdown_table(header, [[*seconds, f"{(fixed + tracking) / cached:.0%}"]]))


if __name__ == "__main__":
    main()
