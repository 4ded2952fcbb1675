"""Finding plugins, listing them, and naming them in a model."""

import json
import re
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest

import automlk
from automlk import plugin
from automlk.numerics.machine import using_cores
from automlk.numerics.processes import in_processes
from automlk.plugin.registry import DISABLE_VARIABLE, Registry

KERNEL = """
from automlk import plugin

class Mine(plugin.DistanceKernel):
    name = "{}"
    power = plugin.Choice(1, 2)

    def profile(self, s):
        return (1 + s) ** -self.power

@plugin.hookimpl
def automlk_kernels():
    return [Mine()]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a distribution of one module where Python finds it."""
    site, modules = tmp_path / "site", []

    def run(package, source):
        modules.append(module := package.replace("-", "_"))
        info = site / f"{module}-1.2.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[automlk]\n{module} = {module}\n")
        (site / f"{module}.py").write_text(source)
        monkeypatch.syspath_prepend(site)

    yield run
    for module in modules:
        sys.modules.pop(module, None)


def search(blobs, folder, **options):
    return automlk.search(blobs, trials=1, out=folder / "run", tracking=False, **options)


def test_a_broken_package_gives_one_warning_and_the_others_work(install, blobs, tmp_path, command):
    install("a-broken", "raise RuntimeError('no licence')")
    install("b-sound", KERNEL.format("mine"))
    result = search(blobs, tmp_path, kernels="mine")
    (warning,) = [notice for notice in result.notices if "a-broken" in notice]
    assert "RuntimeError: no licence" in warning
    assert "mine" in result.leaderboard[0]["name"]
    with pytest.raises(automlk.InputError, match="no licence"):
        search(blobs, tmp_path, kernels="a-broken")
    assert "no licence" in command("plugins", "check", "a-broken", status=1)


def test_the_list_has_everything_and_what_failed(install, command, registry):
    install("a-broken", "import no_such_module")
    install("b-sound", KERNEL.format("mine"))
    printed = command("plugins")
    assert re.search(r"^mine +b-sound 1\.2 +vectors, counts +both +width; power=1\|2$", printed, re.MULTILINE)
    assert re.search(r"^morgan-counts .* molecules -> counts +prior +radius=", printed, re.MULTILINE)
    assert re.search(r"^krr .* ridge", printed, re.MULTILINE)
    assert {name for _, name in registry.origins} <= {line.partition(" ")[0] for line in printed.splitlines()}
    assert re.search("NOT LOADED\n.*a-broken.*no_such_module", printed)
    assert "unknown" not in printed


def test_a_clash_names_both_packages_and_spares_the_built_in(install):
    install("a-first", KERNEL.format("mine"))
    install("b-second", KERNEL.format("mine"))
    install("a-usurper", KERNEL.format("rbf"))
    registry = Registry.discover()
    usurper, second = map(str, registry.failures)
    assert "from a-usurper" in usurper and "automlk already has" in usurper
    assert "from b-second" in second and "a-first already has" in second
    assert registry.origins["kernel", "rbf"].package == "automlk"


def test_the_variable_switches_off_a_package_unimported_or_one_plugin(install, monkeypatch):
    install("a-broken", "raise RuntimeError")
    monkeypatch.setenv(DISABLE_VARIABLE, "a-broken, laplace")
    registry = Registry.discover()
    assert not registry.failures
    assert "laplace" not in registry.plugins["kernel"] and "rbf" in registry.plugins["kernel"]


def test_a_model_names_its_package_and_version(install, blobs, tmp_path, monkeypatch):
    install("b-sound", KERNEL.format("mine"))
    model = search(blobs, tmp_path, kernels="mine").model
    needed = json.loads(zipfile.ZipFile(model).read("model.json"))["plugins"]
    assert {"role": "kernel", "name": "mine", "package": "b-sound", "version": "1.2"} in needed
    monkeypatch.setenv(DISABLE_VARIABLE, "b-sound")
    with pytest.raises(automlk.InputError, match=r"kernel 'mine' from b-sound 1\.2"):
        automlk.load(model)


def test_loading_a_model_never_runs_the_file_that_it_names(blobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(KERNEL.format("mine") + "open('ran', 'w').close()")
    model = search(blobs, tmp_path, kernels="mine", plugins=["mine.py"]).model
    Path("ran").unlink()
    with pytest.raises(automlk.InputError, match=r"from mine\.py.*--plugin"):
        automlk.load(model)
    assert not Path("ran").exists()
    assert list(automlk.load(model, ["mine.py"]).predict(np.array([[-1.0] * 3, [2.5] * 3]))) == ["a", "b"]


def test_a_plugin_that_cannot_be_sent_to_workers_runs_here():
    lock = threading.Lock()
    with using_cores(2):
        assert list(in_processes(lambda item: (item, lock.locked()), [1, 2])) == [(1, False), (2, False)]


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"name": "two words"}, "`name`"),
        ({"tasks": ("ranking",)}, "`tasks`"),
        ({"sizes": plugin.Choice([1, 2])}, "Choice `sizes`"),
    ],
)
def test_a_faulty_declaration_is_refused_at_once(members, words):
    with pytest.raises(automlk.InputError, match=words):
        Registry().add(type("Mine", (plugin.Kernel,), {"name": "mine", **members})())


def test_checking_an_unknown_name_suggests_one(command):
    assert "Did you mean 'laplace'?" in command("plugins", "check", "laplase", status=2)
