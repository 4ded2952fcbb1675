"""`automlk plugins new`: a package made from the templates."""

import re
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from string import Template

from automlk import __version__
from automlk.errors import InputError, unknown_name
from automlk.files import atomic
from automlk.plugin.registry import ROLES, Registry

_SEARCHES = {
    "kernel": "--dataset chembl --preprocessor descriptors --kernel {} --kernel rbf",
    "learner": "--dataset chembl --learner {} --learner krr",
    "preprocessor": "--dataset digits --preprocessor {}",
    "dataset": "--dataset {}",
}


def write_package(name: str, kind: str) -> str:
    """Write it into the folder `name`, and return what to tell the user."""
    if kind not in ROLES:
        raise unknown_name("kind of plugin", kind, ROLES)
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > 60:
        raise InputError(f"Name it with a few lower-case words joined by hyphens, such as my-{kind}, not {name!r}.")
    words = re.split("[-_]", name)
    folder, module = Path(name), "_".join(["automlk", *words])
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists. Choose another name, or work in another folder.")
    if holder := Registry.discover().origins.get((kind, name)):
        raise InputError(f"{holder.package} already has a {kind} called {name}. Choose another name.")
    if find_spec(module):
        raise InputError(f"A module called {module} is already installed. Choose another name.")

    fields = {
        "name": name,
        "kind": kind,
        "module": module,
        "package": module.replace("_", "-"),
        "Class": "".join(word.title() for word in (words if words[-1] == kind else [*words, kind])),
        "version": __version__,
        "search": f"automlk search {_SEARCHES[kind].format(name)}",
    }
    files = {f"{module}.py": f"{kind}.py", f"test_{module}.py": "test.py"}
    files |= {same: same for same in ("pyproject.toml", "README.md")}
    templates = resources.files("automlk.cli") / "templates"
    for file, template in files.items():
        text = Template((templates / f"{template}.in").read_text(encoding="utf-8")).substitute(fields)
        with atomic(folder / file) as temporary:
            temporary.write_text(text, encoding="utf-8")
    return (
        f"Wrote {folder}/ with {', '.join(files)}.\n"
        f"The {kind} is in {folder / module}.py, and works as it is. Next:\n\n"
        f"  pip install -e ./{folder}\n"
        f"  automlk plugins check {name}\n"
        f"  {fields['search']}"
    )
