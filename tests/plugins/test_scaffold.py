import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from automlk.plugin.registry import ROLES, Registry


@pytest.mark.parametrize("kind", ROLES)
def test_a_new_plugin_passes_its_checks_and_is_searched(command, kind):
    printed = command("plugins", "new", "my-idea", "--kind", kind)
    project = tomllib.loads(Path("my-idea/pyproject.toml").read_text())
    source = f"my-idea/{project['project']['entry-points']['automlk']['my-idea']}.py"
    assert "my-idea" in Registry.discover([source]).plugins[kind]
    assert "0 failed, 0 skipped" in command("plugins", "check", source)

    assert printed.splitlines()[-1].startswith("  automlk search --dataset ")
    Path("rows.csv").write_text("x,y\n" + "".join(f"{row},{'ab'[row > 15]}\n" for row in range(30)))
    data = ["--dataset", "rows.csv", "--test", "rows.csv", "--target", "y"] * (kind != "dataset")
    options = [f"--{kind}", "my-idea", "--plugin", source, "--trials", 1, "--no-tracking", "--json"]
    assert '"complete": 1' in command("search", *data, *options)


def test_its_own_test_passes(command):
    command("plugins", "new", "idea")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd="idea", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["../up"], "lower-case words"),
        (["rbf"], "automlk already has a kernel"),
        (["plugins"], "already installed"),
        (["taken"], "already exists"),
        (["idea", "--kind", "kernal"], "Did you mean 'kernel'?"),
    ],
)
def test_bad_requests_write_nothing(command, words, message):
    Path("taken").mkdir()
    Path("taken/notes.txt").touch()
    assert message in command("plugins", "new", *words, status=2)
    assert {path.name for path in Path().rglob("*")} == {"taken", "notes.txt"}
