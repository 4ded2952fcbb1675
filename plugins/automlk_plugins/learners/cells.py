"""Cutting the training rows into cells of neighbours, with nothing but the kernel to go by."""

from dataclasses import dataclass

import numpy as np

from automlk import plugin
from automlk.plugin import Array

_POWER_STEPS = 30
# Centres are shared out whole, so a cell may exceed the size that was aimed at by this factor.
_SLACK = 1.5


@dataclass(frozen=True, eq=False)
class Block:
    """Rows that are solved together, with each group whole and in one stretch."""

    rows: Array
    #: None for rows that no cell had room for.
    cell: int | None


def nearest_centres(to_centres: Array, own: Array) -> Array:
    """argmin over c of k(c, c) − 2 k(x, c), from k(x, c) (n, m) and k(c, c) (m,)."""
    return np.argmax(to_centres - own / 2, axis=1)


def cells_of_centres(points: Array, counts: Array, size: int) -> Array:
    """The cell (m,) of each centre, given its place in feature space (m, m) and the rows nearest to it (m,).

    Centres are cut in two across their principal axis, again and again, until each part has about `size` rows.
    """
    cells, pending, done = np.empty(len(points), int), [np.arange(len(points))], 0
    while pending:
        centres = pending.pop()
        parts = -(-counts[centres].sum() // size)
        if counts[centres].sum() <= size * (1 + _SLACK) / 2 or len(centres) == 1:
            cells[centres], done = done, done + 1
            continue
        centres = centres[np.argsort(_along_principal_axis(points[centres], counts[centres]), kind="stable")]
        passed = np.cumsum(counts[centres])
        pending += np.split(centres, [1 + np.argmin(np.abs(passed[:-1] - passed[-1] * (parts // 2) / parts))])
    return cells


def _along_principal_axis(points: Array, counts: Array) -> Array:
    centred = points - np.average(points, axis=0, weights=counts)
    products = plugin.matmul(centred, centred.T)
    places = products[np.argmax(counts * products.diagonal())]
    for _ in range(_POWER_STEPS):
        places = products @ (counts * places) / (np.abs(places).max() or 1)
    return places


def blocks_of_rows(cells: Array, groups: Array, size: int) -> list[Block]:
    """Each cell's rows, for cells (n,) that are constant within groups (n,), and then the rows that are left over.

    A cell takes its smallest groups first, so only huge groups and crowds about a single centre are left over.
    """
    order = np.lexsort((groups, np.bincount(groups)[groups], cells))
    blocks, left_over = [], []
    for rows in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
        room = int(_SLACK * size)
        taken = len(rows) if len(rows) <= room else np.argmax(groups[rows] == groups[rows[room]])
        blocks += [Block(rows[:taken], int(cells[rows[0]]))] if taken else []
        left_over.append(rows[taken:])
    rest = np.concatenate(left_over)
    starts = np.flatnonzero(np.diff(groups[rest], prepend=-1))
    cuts = starts[np.unique(starts // size, return_index=True)[1]]
    return blocks + [Block(rows, None) for rows in np.split(rest, cuts) if len(rows)]
