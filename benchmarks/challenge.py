"""The 2007 challenge, USPS and TIS: default searches, the published rows beside ours, and a verdict on each set.

python benchmarks/challenge.py [--sets ada gina] [--parts searches machines] [--only WORD] [--split 0] [--page FILE]

It resumes where it stopped, and always rewrites the page from everything measured so far.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from _challenge_page import Measured, missed_targets, page
from _challenge_rows import MACHINES, TARGETS
from _results import FOLDER, Results

from automlk.evaluation.decision import fit_decision
from automlk.evaluation.metrics import all_scores
from automlk.model.fitting import FitContext, fit_candidate
from automlk.numerics.machine import available_cores, using_cores
from automlk.plugin import Branch, Candidate, Spec
from automlk.plugin.registry import Registry
from automlk.run import estimate
from automlk.run.options import Options
from automlk.run.problem import load_problem
from automlk.study.offers import parse_request
from automlk.tuning.deadline import NEVER

PAGE = Path(__file__).parent.parent / "docs" / "challenge.md"
RUNS = Path(os.environ.get("AUTOMLK_BENCHMARK_RESULTS", FOLDER)) / "challenge"
REGISTRY = Registry.discover()


def default_search(dataset, track, split):
    """The command as a user would run it, in a process of its own so that its memory can be read."""
    folder = RUNS / f"{dataset}-{split}-{track}"
    shutil.rmtree(folder, ignore_errors=True)  # A resumed search would report only the last part of its time.
    command = [Path(sys.executable).with_name("automlk"), "search", "--dataset", dataset, "--track", track]
    started = time.monotonic()
    process = subprocess.Popen([*command, "--split", str(split), "--out", folder, "--no-tracking"])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The default search on {dataset}, {track} track, failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"run": folder.name, "seconds": time.monotonic() - started, "bytes": peak, "cores": available_cores()}


def spec(role, words):
    request = parse_request(role, words, REGISTRY)
    return Spec(request.name, request.options, Spec(request.inner) if request.inner else None)


@lru_cache(maxsize=4)
def after_steps(dataset, track, split, steps):
    """(training rows, test rows, metric). Rows that share their first steps share the work."""
    if not steps:
        problem = load_problem(Options.checked(dataset=dataset, track=track, split=split), REGISTRY, print)
        train = problem.train.examples
        return replace(train, origin=np.arange(len(train))), problem.test.examples, problem.metric
    train, test, metric = after_steps(dataset, track, split, steps[:-1])
    step, (view,) = REGISTRY.build("preprocessor", spec("preprocessor", steps[-1])), train.views
    state, train = step.train(train, view, FitContext(REGISTRY, 0, NEVER))
    seen = step.apply(state, test.unlabelled(), view)
    return train, replace(test, views=seen.views, decided=seen.decided), metric


def one_machine(dataset, track, split, words):
    """Tuned and fitted as in a search, but without the refits on folds that only serve to rank candidates."""
    *steps, kernel, learner = words.split()
    train, test, metric = after_steps(dataset, track, split, tuple(steps))
    candidate = Candidate((Branch(*train.views, (), spec("kernel", kernel)),), spec("learner", learner))
    fitted = fit_candidate(candidate, train, REGISTRY, rank=False)
    predictions = fit_decision(fitted.held_out, train, metric.name)(fitted.pipeline.outputs(test))

    scored, name = estimate.on_rows(test, predictions), f"{dataset}-{split}-{track}-{'-'.join(words.split())}.npz"
    RUNS.mkdir(exist_ok=True)
    scored.save(RUNS / name)
    scores = estimate.describe(metric, scored, "the test part") | all_scores(test.task, test.labels, predictions, None)
    print(f"{dataset}, {track}, {words}: {metric.name} {scores['value']:.4f}", flush=True)
    return scores | {"scored": name}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--parts", nargs="*", choices=("searches", "machines"), default=("searches", "machines"))
    parser.add_argument("--only", default="", help="only the tracks or machines whose name holds this word")
    parser.add_argument("--split", type=int, default=0)
    parser.add_argument("--page", type=Path, default=PAGE)
    asked = parser.parse_args()

    searches, machines = Results("challenge-searches"), Results("challenge-machines")
    try:
        for dataset in asked.sets if "searches" in asked.parts else ():
            tracks = [track for track in TARGETS[dataset] if asked.only in track]
            searches.fill(({"dataset": dataset, "track": t, "split": asked.split} for t in tracks), default_search)
        for dataset in asked.sets if "machines" in asked.parts else ():
            rows = [row for row in MACHINES[dataset] if asked.only in f"{row.track} {row.words}"]
            cases = ({"dataset": dataset, "track": row.track, "split": asked.split, "words": row.words} for row in rows)
            with using_cores(available_cores()):
                machines.fill(cases, one_machine)
    finally:
        measured = Measured(asked.split, searches.rows(split=asked.split), machines.rows(split=asked.split), RUNS)
        asked.page.write_text(page(measured), encoding="utf-8")
    missed = missed_targets(measured)
    sys.exit(f"Missed: {'; '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
