"""The manual's commands and code are run, on small stand-ins for users' files. The plugin pages have their own test."""

import re
import shlex
import webbrowser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [code for language, code in found if language in languages]


def commands(page):
    lines = (line for code in blocks(page, ("", "sh")) for line in code.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("automlk ")]


def write_users_files():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    smiles = ["C" * (1 + row // 2) + ("O", "N")[row % 2] for row in range(40)]
    assay = pd.DataFrame({"structure": smiles, "yield": rng.normal(y).round(2), "active": y})
    words, letters = ["goal match team", "vote party law"], list("ACGT")
    tables = {
        "assay": assay,
        "new": assay,
        "scans": pd.DataFrame(rng.integers(256, size=(40, 784))).add_prefix("pixel").assign(label=y),
        "readings": pd.DataFrame(rng.normal(size=(100, 3))).add_prefix("sensor"),
        "posts": pd.DataFrame({"body": [f"{words[row % 2]} {'x' * row}" for row in range(40)], "topic": y}),
        "sites": pd.DataFrame({"window": ["".join(rng.choice(letters, 30)) for _ in y], "is_site": y}).assign(
            gene=np.arange(40) // 4
        ),
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) and not p.name.startswith("plugin")], ids=lambda p: p.name
)
def test_its_commands_run(page, command, registry, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda *args, **options: True)
    write_users_files()
    downloaded = {dataset.name for dataset in registry.all("dataset") if dataset.files}
    for words in commands(page):
        if downloaded & set(words) or {"ui", "--scheduler"} & set(words):
            # These need a download or a server, and have tests of their own. With --help, only the flags are checked.
            command(*words, "--help")
        elif words[0] == "search":
            assert "1 trial in" in command(*words, "--trials", 1, "--no-tracking")
        else:
            command(*(next(Path().glob("automlk-runs/*")) if word.endswith("/RUN") else word for word in words))


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_its_python_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(ROOT / page, ("python",))), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], anchor


def test_the_command_reference_has_every_option(command):
    reference = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert {flag for flag in re.findall(r"--[a-z-]+", command("evaluate", "--help")) if flag not in reference} == set()
