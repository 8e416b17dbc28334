"""Shuffle, cut and join blocks, so that sorted input ends up mixed."""

import hashlib
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from rosenblatt.training.blocks import Block


def shuffled(block: Block, seed: Sequence[int]) -> Block:
    return block.take(np.random.default_rng(seed).permutation(len(block)))


def cut_at(n_rows: int, share: float, seed: int) -> int:
    """Where `share` of a block's rows ends. Rounding differs by block, so tiny blocks spread out too."""
    return min(int(n_rows * share + seed * 0.6180339887 % 1), n_rows)


def joined(*blocks: Block) -> Block:
    stack = sparse.vstack if sparse.issparse(blocks[0].matrix) else np.vstack
    optional = zip(*(block.optional for block in blocks), strict=True)
    return Block(
        stack([block.matrix for block in blocks]),
        np.concatenate([block.labels for block in blocks]),
        *(None if arrays[0] is None else np.concatenate(arrays) for arrays in optional),
    )


def digest(block: Block) -> str:
    """Changes with any label, weight or mark, and with the order of the rows."""
    hashed = hashlib.sha256()
    for array in (block.labels, *block.optional):
        if array is not None:
            hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()
