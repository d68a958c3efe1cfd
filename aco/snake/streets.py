"""One-way streets over a board: the "cell tree" idea of Twan van Laarhoven's twanvl/snake.

Each 2×2 block is a directed cycle. Where two blocks meet, at a junction, a snake either passes
along the junction and stays in its block, or crosses it into the next block. Crossing the
junctions of a spanning tree of blocks, and passing all others, gives a Hamiltonian cycle.
"""

from functools import lru_cache

import numpy as np

from aco.snake.board import to_padded_index
from aco.snake.kernels.streets import CROSS, PASS, Streets

NO_BLOCK = 0  # the block of a move that has no junction
BORDER_BLOCK = 1  # all dual blocks on the border count as one
FIRST_BLOCK = 2
# A move's (row, column) offset, indexed by [row % 2, column % 2, PASS or CROSS].
OFFSETS = np.array(
    [
        [[(1, 0), (0, -1)], [(0, -1), (-1, 0)]],
        [[(0, 1), (1, 0)], [(-1, 0), (0, 1)]],
    ]
)


@lru_cache
def streets(rows: int, columns: int) -> Streets:
    """Return the directed graph of the planner's moves on a board.

    It is mirrored if necessary, so that the centre row is directed to the right.

    Parameters
    ----------
    rows, columns : int
        The board's shape.

    Returns
    -------
    Streets
        Each move's `target`, and each cell's move on a Hamiltonian cycle, `comb`. The result is
        cached and shared, so do not modify it.
    """
    cells = np.arange(rows * columns).reshape(rows, columns)
    is_mirrored = rows // 2 % 2 == 0
    cells = cells[:, ::-1] if is_mirrored else cells
    height = rows // 2 * 2  # of the area that whole blocks cover
    width = columns // 2 * 2
    trunk_column = width // 2 - 1 if is_mirrored else 0  # the blocks that join the tree's rows

    def get_blocks(row: int, column: int) -> tuple[int, int]:
        """Return a cell's dual block and its aligned block, indexed by PASS and CROSS."""
        aligned = FIRST_BLOCK + row // 2 * (width // 2) + column // 2
        dual = FIRST_BLOCK + height * width // 4 + (row - 1) // 2 * (width // 2) + (column - 1) // 2
        is_interior = 0 < row < height - 1 and 0 < column < width - 1
        return dual if is_interior else BORDER_BLOCK, aligned

    target = np.full((cells.size, 2), -1, np.int32)
    source_block, target_block = np.full((2, cells.size, 2), NO_BLOCK, np.int32)
    junction = np.full(cells.size, -1, np.int32)
    comb = 2 * np.arange(cells.size)
    for source in np.ndindex(height, width):
        along, across = map(tuple, source + OFFSETS[source[0] % 2, source[1] % 2])
        diagonal = tuple(np.add(along, across) - source)
        cell = cells[source]
        target[cell, PASS] = cells[along]
        if 0 <= across[0] < height and 0 <= across[1] < width:
            target[cell, CROSS] = cells[across]
            source_block[cell] = get_blocks(*source)
            target_block[cell] = get_blocks(*along)[PASS], get_blocks(*across)[CROSS]
            junction[cell] = min(cell, cells[diagonal])  # the same from either side
            if across[0] == source[0] or source[1] // 2 == trunk_column:
                comb[cell] += CROSS
        elif 0 <= across[0] < rows and 0 <= across[1] < columns:
            # An odd side's last row or column joins the border as detours of two cells.
            detour = [cell, cells[across], cells[diagonal], cells[along]]
            target[detour[:-1], PASS] = detour[1:]
    if rows % 2 and columns % 2:
        # An odd board has no Hamiltonian cycle, so the corner can replace its diagonal neighbour.
        target[cells[-1, -2], CROSS] = cells[-1, -1]
        target[cells[-1, -1], PASS] = cells[-2, -1]
    padded_target = to_padded_index((rows, columns), np.divmod(target, columns))
    return Streets(
        target=target.ravel(),
        padded_target=np.where(target < 0, columns + 2, padded_target).ravel(),
        source_block=source_block.ravel(),
        target_block=target_block.ravel(),
        junction=junction,
        comb=comb,
    )
