"""Whether `--time` holds to within 10% plus 5 seconds, tracking included, and how soon `--help` answers."""

import subprocess
import sys
import time
from pathlib import Path

from _command import measured_search
from _results import markdown_table

#: Arguments, and the budget in seconds.
CASES = [
    (("--dataset", "chembl", "--track", "both"), 10),
    (("--dataset", "ada-2007"), 20),
    (("--dataset", "hiva"), 45),
]


def help_seconds():
    started = time.monotonic()
    subprocess.run([Path(sys.executable).with_name("automlk"), "--help"], capture_output=True, check=True)
    return time.monotonic() - started


def main():
    lines = []
    for words, budget in CASES:
        _, seconds, _ = measured_search(*words, "--time", budget)
        lines.append([f"`{' '.join(words)}`", budget, f"{1.1 * budget + 5:.1f}", f"{seconds:.1f}"])
    print(markdown_table(["search", "`--time`", "limit", "seconds"], lines))
    print(f"\n--help: {min(help_seconds() for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
