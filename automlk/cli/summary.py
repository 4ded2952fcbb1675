"""A finished run, on stdout."""

import shlex
import statistics

from rich.table import Table
from rich.text import Text

from automlk.cli.terminal import console, printable, short_path
from automlk.evaluation.metrics import METRICS
from automlk.plugin import NOVELTY
from automlk.run.figures import duration, number
from automlk.run.options import Options
from automlk.run.result import Result

_LEADERS = 5


def show_result(result: Result) -> None:
    out, title = console(), METRICS[result.metric].title
    basis = "AUC against decoys" if result.task == NOVELTY else f"held-out {title}"
    out.print(Text.assemble("\n", ("Leaderboard", "bold"), f" by {basis}, which is optimistic"))
    out.print(_leaderboard(result, "AUC" if result.task == NOVELTY else title), soft_wrap=False)
    metric, leader = METRICS[result.metric], result.leaderboard[0]
    if leader["weight"] < 1 and metric.as_loss(leader["score"]) < metric.as_loss(result.selection_score):
        out.print(" The best of many scores is partly luck, so a blend often trails here and leads on new rows.")
    out.print()
    if estimate := result.estimate:
        interval = f" (95% interval {number(estimate['low'])} to {number(estimate['high'])})"
        value = f"{'Test' if result.test else 'Estimated'} {title} {number(estimate['value'])}"
        out.print(Text.assemble((value, "bold"), interval, f" on {estimate['method']}"))
    else:
        out.print(f"There is no estimate of the {title} on new rows: that takes labelled rows to hold out or test on.")
    if result.evaluation and (optimism := result.evaluation["optimism"]) is not None:
        claimed = statistics.mean(result.evaluation["selection_scores"])
        out.print(f"  The searches' own selection scores averaged {number(claimed)}: an optimism of {number(optimism)}")
    others = {name: score for name, score in (result.test or {}).items() if name != result.metric and score is not None}
    if others:
        out.print("  " + ", ".join(f"{METRICS[name].title} {number(score)}" for name, score in others.items()))
    if result.single_estimate is not None and result.leaderboard[0]["weight"] < 1:
        out.print(f"  The best single machine (--no-blend) has {title} {number(result.single_estimate)} on those rows")
    if result.threshold is not None:
        out.print(f"  Predicts {printable(result.classes[1])} where its probability is above {result.threshold:.3g}")
    lost = [f"{result.trials[state]} {state}" for state in ("pruned", "failed") if result.trials.get(state)]
    unfinished = f" ({', '.join(lost)})" if lost else ""
    count = len(result.leaderboard)
    out.print(f"Model: {printable(short_path(result.model))}")
    out.print(f"  {count} trial{'s' * (count != 1)}{unfinished} in {duration(result.seconds)}\n")


def _leaderboard(result: Result, title: str) -> Table:
    table = Table(box=None, header_style="dim")
    table.add_column(title, justify="right", no_wrap=True)
    table.add_column("weight", justify="right", no_wrap=True)
    table.add_column("candidate", overflow="fold")
    members = [entry for entry in result.leaderboard if entry["weight"]]
    if len(members) > 1:
        table.add_row(number(result.selection_score), "", f"the saved model, a blend of {len(members)}", style="bold")
    for rank, entry in enumerate(result.leaderboard):
        if entry["score"] is not None and (rank < _LEADERS or entry["weight"]):
            weight = f"{entry['weight']:.0%}" if entry["weight"] else ""
            table.add_row(number(entry["score"]), weight, Text(printable(entry["name"])))
    return table


def show_next_steps(result: Result, options: Options) -> None:
    plugins = [word for path in options.plugins for word in ("--plugin", str(path))]
    steps = [["predict", short_path(result.model), "NEW.csv", *plugins], ["report", short_path(result.folder)]]
    out = console()
    out.print("Next", style="bold")
    for words in steps + [["ui"]] * options.tracking:
        out.print(f"  automlk {printable(shlex.join(words))}")
