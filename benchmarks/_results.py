"""Benchmark results that survive an interruption and can be filled by several processes at once."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

FOLDER = Path(__file__).parent / "results"

Row = dict[str, Any]


class Results:
    """The rows of results/NAME.jsonl. Each holds a case, such as {"set": "banana", "split": 0}, and its measurements.

    Delete the file to measure afresh. AUTOMLK_BENCHMARK_RESULTS names another folder, for a trial run.
    """

    def __init__(self, name: str) -> None:
        folder = Path(os.environ.get("AUTOMLK_BENCHMARK_RESULTS", FOLDER))
        self._path, self._locks = folder / f"{name}.jsonl", folder / f"{name}.locks"
        self._locks.mkdir(parents=True, exist_ok=True)
        self._parsed: dict[str, Row] = {}

    def rows(self, **wanted: Any) -> list[Row]:
        """The stored rows that have all the wanted values."""
        lines = self._path.read_text().splitlines() if self._path.exists() else []
        for line in set(lines) - self._parsed.keys():
            with suppress(json.JSONDecodeError):  # Half a line, from a process that was killed.
                self._parsed[line] = json.loads(line)
        rows = (self._parsed[line] for line in lines if line in self._parsed)
        return [row for row in rows if all(row.get(name) == value for name, value in wanted.items())]

    def fill(self, cases: Iterable[Row], measure: Callable[..., Mapping[str, Any]]) -> list[Row]:
        """One row for each case, calling `measure(**case)` for those that have none yet.

        Processes that run the same command share the work: each skips the cases that another is measuring,
        and waits for them at the end.
        """
        cases = list(cases)
        for patience in (0, -1):
            for case in cases:
                digest = hashlib.sha256(json.dumps(case, sort_keys=True).encode()).hexdigest()
                with suppress(Timeout), FileLock(self._locks / digest[:16], timeout=patience):
                    if not self.rows(**case):
                        self._append({**case, **measure(**case)})
        return [self.rows(**case)[0] for case in cases]

    def _append(self, row: Row) -> None:
        with FileLock(self._locks / "append"), self._path.open("a") as file:
            # The line break comes first, so that a row never fuses with half a line.
            file.write("\n" + json.dumps(row))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
