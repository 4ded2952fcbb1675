"""`automlk.search`: runs with their report and tracking attached."""

import os
import time as clock
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from automlk.data.downloads import cache_folder
from automlk.numerics.disk_cache import using_disk_cache
from automlk.numerics.machine import available_cores, using_cores
from automlk.plugin import AGNOSTIC, PRIOR
from automlk.plugin.registry import Registry
from automlk.report import ensure_report
from automlk.run.cluster import connected
from automlk.run.listeners import RunListener
from automlk.run.options import BOTH, Options
from automlk.run.result import Result
from automlk.run.runner import run_track
from automlk.tracking.tracker import Tracker
from automlk.tuning.deadline import NEVER, Deadline

Names = str | Sequence[str]
PathName = str | os.PathLike[str]


def search(
    dataset: Any,
    *,
    track: str = PRIOR,
    test: PathName | None = None,
    split: int = 0,
    target: str | int | None = None,
    task: str | None = None,
    metric: str | None = None,
    groups: str | None = None,
    drop: Names = (),
    smiles: Names = (),
    text: Names = (),
    dna: Names = (),
    image: str | None = None,
    labels: PathName | None = None,
    learners: Names = (),
    kernels: Names = (),
    preprocessors: Names = (),
    criterion: str | None = None,
    blend: bool = True,
    trials: int | None = None,
    time: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    plugins: Any = (),
    out: PathName | None = None,
    tracking: bool = True,
) -> Any:
    """Do what `automlk search` does, and return its Result, or a list of two for `track="both"`.

    `dataset` is a name, a path, a DataFrame or a `plugin.Dataset`. `plugins` are plugin objects or files.
    `scheduler` is the address of a Dask scheduler. Nothing is printed; notices are in the result.
    """
    options = Options.checked(**locals())
    results = run(options, RunListener, clock.monotonic())
    return results if options.track == BOTH else results[0]


def run(options: Options, make_listener: Callable[[], RunListener], started: float) -> list[Result]:
    """One result for each track. The time budget counts from `started`, on the monotonic clock, and covers them all."""
    registry = Registry.discover(options.plugins)
    deadline = NEVER if options.time is None else Deadline(started + options.time)
    tracks = [AGNOSTIC, PRIOR] if options.track == BOTH else [options.track]
    results = []
    tracking = Tracker(deadline) if options.tracking else nullcontext(RunListener())
    cluster = nullcontext() if options.scheduler is None else connected(str(options.scheduler), registry)
    jobs = min(options.jobs or available_cores(), available_cores())
    with cluster, tracking as tracker, using_cores(jobs), using_disk_cache(cache_folder() / "features"):
        for done, track in enumerate(tracks):
            out = str(Path(options.out, track)) if options.out and options.track == BOTH else options.out
            results.append(
                run_track(
                    replace(options, track=track, out=out),
                    registry,
                    [tracker, make_listener()],
                    deadline.share(1 / (len(tracks) - done)),
                    started=clock.monotonic() if done else started,
                    strict=track == tracks[-1],
                    add_files=partial(ensure_report, plugins=options.plugins),
                )
            )
    return results
