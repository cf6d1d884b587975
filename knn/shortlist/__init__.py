"""For each query, the few training rows that the rule has to see.

The names below are the part of this layer that `infogap` builds on.
"""

from ..search import builder_of
from ..search.kd_tree import local_order
from .blocks import BATCH, BLOCK_CELLS, alike, assemble, rectangles
from .boxes import FloatBoxes
from .duplicates import Groups, identical_rows
from .index import Index
from .sieve import Sieve
from .stakes import Labels, Targets
from .training_set import Memory, Neighbourhood, take_rows

__all__ = [
    "BATCH",
    "BLOCK_CELLS",
    "FloatBoxes",
    "Groups",
    "Index",
    "Labels",
    "Memory",
    "Neighbourhood",
    "Sieve",
    "Targets",
    "alike",
    "assemble",
    "builder_of",
    "identical_rows",
    "local_order",
    "rectangles",
    "take_rows",
]
