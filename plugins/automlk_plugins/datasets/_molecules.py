"""From SMILES with activities to a training and a test part that share no molecule."""

from collections.abc import Sequence

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, Split, View
from automlk_plugins.datasets._draws import distinct_rows, stratified_draw
from automlk_plugins.preprocessors.molecules._structures import kept_on_disk

CLASSES = ("inactive", "active")


def draw_molecules(records: Sequence[tuple[str, bool]], n_train: int, seed: int) -> Split:
    """A stratified draw from (SMILES, active) records, once unreadable and repeated molecules have gone."""
    canonical = np.array([form.decode() for form in _canonical_forms([smiles for smiles, _ in records])], object)
    readable = canonical != ""
    smiles, y = canonical[readable], np.array([active for _, active in records], np.int64)[readable]
    kept, disputed = distinct_rows(smiles, y)

    examples = Examples({"smiles": View(plugin.MOLECULES, smiles)}, y, n_classes=2)[kept]
    train, test = stratified_draw(examples.labels, n_train, seed)
    notice = (
        f"Kept {len(kept):,} of {len(records):,} records: {np.sum(~readable):,} are unreadable, {disputed:,} belong "
        f"to molecules with conflicting labels, and {len(y) - len(kept) - disputed:,} are repeats."
    )
    return Split(examples[train], examples[test], CLASSES, (notice,) if len(kept) < len(records) else ())


@kept_on_disk
def _canonical_forms(smiles: list[str]) -> Array:
    return np.array(plugin.parallel_map(_canonical, smiles), np.bytes_)


def _canonical(smiles: str) -> str:
    """Empty if RDKit cannot read it."""
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
    return "" if molecule is None else str(Chem.MolToSmiles(molecule))
