"""Messages name the command's options. In Python, they also say what stands for those."""

import re
from collections.abc import Mapping
from typing import Final

_OPTIONS: Final = ("target", "test", "task", "groups", "drop", "smiles", "text", "dna", "image")
#: By option, the clause that explains it.
Advice = Mapping[str, str]
FOR_SEARCH: Final[Advice] = {name: f"--{name} is the keyword {name}=" for name in _OPTIONS}
FOR_ESTIMATORS: Final[Advice] = {
    **{name: f"--{name} needs automlk.search(..., {name}=...)" for name in _OPTIONS},
    "target": "the target is y",
    "task": "the task is set by using AutoKernelClassifier, AutoKernelRegressor or AutoKernelOutlierDetector",
    "groups": "take the column out of X and give it to fit as groups=",
    "drop": "take the column out of X",
}


def advised(message: str, advice: Advice) -> str:
    clauses = [advice[name] for name in dict.fromkeys(re.findall(r"(?<= )--(\w+)", message)) if name in advice]
    return f"{message} (In Python, {'; '.join(clauses)}.)" if clauses else message
