"""The code on the two pages about plugins is run as it stands."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from automlk import plugin, testing

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    return re.findall(
        r"^```(python|sh)\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def run_line(line, command):
    program, *words = shlex.split(line)
    if program == "automlk":
        printed = command(*words, *["--no-tracking"] * (words[0] == "search"))
        assert not re.search(r"[1-9]\d* failed|not loaded", printed, re.IGNORECASE), printed
    elif program == "printf":
        subprocess.run(line, shell=True, check=True)
    else:
        # Installing a new package, and running its test, have tests of their own.
        assert program in ("pip", "pytest")


@pytest.mark.parametrize("page", ["plugins.md", "plugin-reference.md"])
def test_its_code_runs_and_its_plugins_pass(page, command, faults, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    assert len(blocks(page)) >= 5
    for language, code in blocks(page):
        if language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                run_line(line, command)
        elif named := re.match(r"# (\w+\.py)\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
            assert faults(named[1]) == {}
        else:
            exec(code, {})
    sys.modules.pop("cauchy", None)


def test_the_reference_has_every_public_name_and_check():
    quoted = " ".join(re.findall("`([^`\n]+)`", (DOCS / "plugin-reference.md").read_text(encoding="utf-8")))
    due = {*plugin.__all__, *testing.__all__, *(check.name for check in testing.checks("rbf", "krr", "pca", "digits"))}
    assert due - set(re.findall(r"[\w-]+", quoted)) == set()
