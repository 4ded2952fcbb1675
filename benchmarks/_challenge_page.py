"""The page that benchmarks/challenge.py writes."""

from dataclasses import dataclass
from pathlib import Path

from _challenge_rows import CHALLENGE, MACHINES, MOST_GIGABYTES, MOST_SECONDS, TARGETS, TIS
from _results import Row, markdown_table

from automlk.evaluation.intervals import Scored
from automlk.evaluation.metrics import METRICS
from automlk.plugin import AGNOSTIC, PRIOR
from automlk.run.comparison import Comparison, difference_of
from automlk.run.result import Result

NOT_RUN = "not run"
INTRODUCTION = """\
# Does prior knowledge pay?

Cawley and Talbot (2007) entered kernel machines on both tracks of the IJCNN Agnostic Learning vs. Prior Knowledge
challenge, and could judge them only on small validation sets. This page repeats their rows on
[rebuilt sets](datasets.md) with large test parts. `python benchmarks/challenge.py` writes it; all figures are for
`--split {split}`, and brackets hold 95% intervals. BER is the balanced error rate."""
VERDICTS = """\
The default search on each track, and what `automlk compare` says of the pair. The intervals cover the draw of test
rows, not that of training rows."""
PROTOCOLS = """\
The protocols differ, so our figures compare only roughly with the paper's.

- **Paper CV:** the original training rows, by 100 random partitions on the agnostic track and 10-fold cross-validation
  on the prior track (HIVA's table names 100 for both). † marks the biased leave-one-out figure that was tuned on.
- **Paper validation:** the challenge's validation set, a tenth of the training set's size.
- **Our test:** one new draw of the original training size, scored once on all the other examples.

Each of our rows is one machine, tuned on the training rows alone, with its threshold set on held-out outputs. Rows
without a paper's name are additions, and `?` stands where the paper printed question marks. Peak memory is that of a
search's largest process, and its seconds are from a machine whose other core was busy."""
NOTES = {
    "gina": "In the paper's A+B rows, 25 odd-against-even experts with the kernel A feed a machine with the kernel B.",
    "hiva": "The organisers' descriptors and the paper's ChemAxon fingerprints are replaced by RDKit's.",
    "nova": "The paper standardised the word columns and used the UEA-Lite stemmer; we scale rows to unit length "
    "and use Snowball. Its 0.0044 is given as printed.",
    "usps": "Ten digits, on the official test part. Published errors are from Müller's 2001 slides, which put the "
    "human rate at 2.5%; their learners are not ours.",
    "tis": "Published errors are those of SVMs in Zien and others (2000), averaged over six partitions. Ours are on "
    "one, which keeps each sequence's windows together and fills their overhang with random letters. That "
    "takes away a cue which padding gives, and the three kernels stay well above their published errors. Random "
    "letters may also look non-coding to `reading-frames`, which would flatter it.",
}


@dataclass(frozen=True)
class Measured:
    split: int
    searches: list[Row]
    machines: list[Row]
    #: Holds the run folders of the searches and the predictions of the machines.
    folder: Path

    def search(self, dataset, track):
        """Its measurements and its Result, or None twice."""
        row = _find(self.searches, dataset=dataset, track=track)
        return row, row and Result.load(self.folder / row["run"])

    def machine(self, dataset, machine):
        return _find(self.machines, dataset=dataset, track=machine.track, words=machine.words)

    def comparison(self, dataset):
        results = [self.search(dataset, track)[1] for track in (AGNOSTIC, PRIOR)]
        return Comparison.of(*results) if all(results) else None

    def against_polynomial(self, machine):
        """The paired difference of a TIS machine's error from the plain polynomial's."""
        rows = [self.machine("tis", each) for each in (TIS[0], machine)]
        if machine is TIS[0] or not all(rows):
            return None
        return difference_of(METRICS["error"], *(Scored.load(self.folder / row["scored"]) for row in rows))


def _find(rows, **wanted):
    return next((row for row in rows if wanted.items() <= row.items()), None)


def _figure(dataset, value, sign=""):
    return f"{value:{sign}.4f}" if dataset in CHALLENGE else f"{value:{sign}.2%}"


def _interval(dataset, estimate, sign=""):
    if not estimate:
        return NOT_RUN
    return "{} ({} to {})".format(*(_figure(dataset, estimate[part], sign) for part in ("value", "low", "high")))


def _shown(machine):
    return f"`{' · '.join(machine.words.split())}`"


def _verdicts(measured):
    rows = []
    for dataset in CHALLENGE:
        results, comparison = (
            [measured.search(dataset, track)[1] for track in (AGNOSTIC, PRIOR)],
            measured.comparison(dataset),
        )
        scores = [_figure(dataset, result.estimate["value"]) if result else NOT_RUN for result in results]
        verdict = [_interval(dataset, vars(comparison.difference), "+"), comparison.verdict] if comparison else ["", ""]
        rows.append([dataset, *scores, *verdict])
    return markdown_table(["set", "agnostic BER", "prior BER", "paired difference", "prior knowledge"], rows)


def _searches(measured, dataset):
    rows = []
    for track, target in TARGETS[dataset].items():
        row, result = measured.search(dataset, track)
        cells = [NOT_RUN, "", "", ""]
        if row:
            leader = max(result.leaderboard, key=lambda trial: trial["weight"] or 0)["name"]
            cost = [f"{row['seconds']:.0f} on {row['cores']}", f"{row['bytes'] / 1e9:.1f}"]
            cells = [_interval(dataset, result.estimate), *cost, f"`{leader}`"]
        rows.append([track, _figure(dataset, target) if target else "", *cells])
    score = "test BER" if dataset in CHALLENGE else "test error"
    return markdown_table(["default search", "target", score, "seconds on cores", "peak GB", "heaviest member"], rows)


def _challenge_machines(measured, dataset):
    rows = []
    for machine in MACHINES[dataset]:
        row = measured.machine(dataset, machine)
        ours = [_shown(machine), _interval(dataset, row), f"{row['auc']:.4f}" if row else ""]
        rows.append([machine.track, *(machine.published or [""] * 4), *ours])
    paper = ["paper's row", "paper CV BER", "paper CV AUC", "paper validation BER"]
    return markdown_table(["track", *paper, "our machine", "our test BER", "our test AUC"], rows)


def _other_machines(measured, dataset):
    header, rows = ["published method", "published error", "our machine", "our test error"], []
    for machine in MACHINES[dataset]:
        cells = [
            *(machine.published or ["", ""]),
            _shown(machine),
            _interval(dataset, measured.machine(dataset, machine)),
        ]
        if dataset == "tis":
            difference = measured.against_polynomial(machine)
            cells.append(_interval(dataset, vars(difference), "+") if difference else "")
        rows.append(cells)
    return markdown_table(header + ["paired difference from the polynomial"] * (dataset == "tis"), rows)


def missed_targets(measured):
    """What was measured and falls short."""
    missed = []
    for row in measured.searches:
        dataset, track = row["dataset"], row["track"]
        value, target = measured.search(dataset, track)[1].estimate["value"], TARGETS[dataset][track]
        if target and value > target:
            missed.append(f"{dataset} {track} scores {_figure(dataset, value)}, above {_figure(dataset, target)}")
        if row["seconds"] > MOST_SECONDS or row["bytes"] > MOST_GIGABYTES * 1e9:
            missed.append(f"{dataset} {track} takes more than {MOST_SECONDS} seconds or {MOST_GIGABYTES} GB")
    differences = [measured.against_polynomial(machine) for machine in TIS[1:]]
    if all(differences) and min(differences, key=lambda difference: difference.value).high >= 0:
        missed.append("the best DNA kernel is not clearly ahead of the polynomial on tis")
    return missed


def page(measured):
    parts = [
        INTRODUCTION.format(split=measured.split),
        "## Verdicts",
        VERDICTS,
        _verdicts(measured),
        *(f"Target missed: {miss}." for miss in missed_targets(measured)),
        "## Reading the tables",
        PROTOCOLS,
    ]
    for dataset in TARGETS:
        comparison = measured.comparison(dataset)
        machines = _challenge_machines if dataset in CHALLENGE else _other_machines
        parts += [f"## {dataset.upper()}", _searches(measured, dataset), comparison and comparison.sentence]
        parts += [machines(measured, dataset), NOTES.get(dataset)]
    return "\n\n".join(filter(None, parts)) + "\n"
