"""automlk and the example, installed into a new environment outside the checkout, with no network."""

import csv
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
import venv
from contextlib import closing
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GROUPS = ["C", "CC", "CCO", "N", "O", "Cl", "Br", "F", "C#N", "OC", "C=C", "C(=O)O", "CN", "CCl", "S", "I"]
RINGS = {"c1ccccc1": "flat", "c1ccncc1": "flat", "C1CCCCC1": "bent", "C1CCNCC1": "bent"}


def run(folder, *command):
    hidden = ("MLFLOW_", "PYTHON", "PIP_", "GIT_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    done = subprocess.run(list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheels(folder):
    for project in (ROOT, ROOT / "plugins/example"):
        run(project, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder)
    return sorted(folder.glob("*.whl"))


def git_urls(folder):
    """Of a new repository, so that what is not yet committed is tested too."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    for name in ("automlk", "plugins"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(folder, "git", *settings, *words)
    return [f"git+{folder.as_uri()}", f"git+{folder.as_uri()}#subdirectory=plugins/example"]


def install(folder, *requirements):
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--no-cache-dir"]
    run(folder, folder / "bin/python", "-m", "pip", "--isolated", "install", *options, *requirements)


def new_environment(folder):
    """It sees the libraries of this one. The .pth files among them, such as an editable automlk's, are not read."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/python*/site-packages")
    (site / "libraries.pth").write_text("\n".join({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}))
    return site


@pytest.mark.skipif(sys.platform == "win32", reason="an environment is laid out differently on Windows")
@pytest.mark.parametrize("source", [wheels, git_urls])
def test_the_example_is_searched_tuned_tracked_saved_and_used(tmp_path, source):
    environment, work = tmp_path / "environment", tmp_path / "work"
    site, automlk = new_environment(environment), environment / "bin/automlk"
    work.mkdir()
    install(environment, *source(tmp_path / "source"))
    code = "import automlk as a, automlk_plugins as b, automlk_example as c; print(a.__file__, b.__file__, c.__file__)"
    homes = run(work, environment / "bin/python", "-c", code).split()
    assert [Path(home).is_relative_to(site) for home in homes] == [True] * 3
    assert (site / "automlk/py.typed").is_file()

    rows = "".join(f"{ring}{group},{shape}\n" for group in GROUPS for ring, shape in RINGS.items())
    (work / "train.csv").write_text(f"smiles,shape\n{rows}")
    (work / "new.csv").write_text("smiles,shape\nc1ccccc1CCCC,flat\nC1CCCCC1CCCC,bent\nc1ccncc1NC,flat\n")
    data = ["--dataset", "train.csv", "--test", "new.csv", "--target", "shape"]
    result = json.loads(run(work, automlk, "search", *data, "--kernel", "weisfeiler-lehman", "--trials", 2, "--json"))
    best = result["leaderboard"][0]
    assert "weisfeiler-lehman" in best["name"]
    assert abs(best["values"]["kernel.decay"] - 1) > 0.01 and best["curve"][-1] < best["curve"][0]
    assert list(Path(result["folder"]).glob("*.html"))

    with closing(sqlite3.connect(work / "mlflow.db")) as store:
        tracked = store.execute("SELECT key, value FROM params JOIN runs USING (run_uuid) WHERE status = 'FINISHED'")
        keys, values = zip(*tracked, strict=True)
    assert "weisfeiler-lehman" in values and any(key.endswith("decay") for key in keys)

    predicted = csv.DictReader(run(work, automlk, "predict", result["model"], "new.csv").splitlines())
    assert [row["prediction"] for row in predicted] == ["flat", "bent", "flat"]

    if source is wheels:
        run(work, automlk, "plugins", "new", "idea")
        install(environment, work / "idea")
        assert "0 failed, 0 skipped" in run(work, automlk, "plugins", "check", "idea")
