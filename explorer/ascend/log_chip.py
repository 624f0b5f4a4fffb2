"""Which chip a simulator log is of. No line of it says so."""

import numpy as np
import pandas as pd

from explorer.ascend.chips import CHIPS, SCALAR
from explorer.ascend.matching import WORD_MASK, cached_table
from explorer.core.ambiguity import AmbiguousError

_PIPES_OF_950 = ("RVEC", "PUSHQ")
_MNEMONICS_OF_950 = ("RV_", "SIMT_")
# The tables lack rare encodings, so a few words of a long log may point at the wrong chip.
_MAJORITY = 10


def settle_chip(bits: np.ndarray, pipes: pd.Categorical, mnemonics: pd.Categorical) -> str:
    """Return the chip that the log's instructions belong to, or raise `AmbiguousError`."""
    if (
        any(pipe.upper().startswith(_PIPES_OF_950) for pipe in pipes.categories)
        or any(mnemonic.upper().startswith(_MNEMONICS_OF_950) for mnemonic in mnemonics.categories)
        or bits.max() > WORD_MASK
    ):
        return "950"
    # The 310P's simulator writes in lower case. It shares words with the 910B and has no table to tell by.
    if not any(mnemonic.islower() for mnemonic in mnemonics.categories):
        rows = pd.Series(bits).drop_duplicates().index.to_numpy()
        for_950, for_910b = _votes(bits[rows], pd.Series(mnemonics.take(rows), dtype="str"))
        if for_950 > _MAJORITY * for_910b:
            return "950"
        if for_910b > _MAJORITY * for_950:
            return "910B"
    readings = {chip: {"chip": chip} for chip in CHIPS}
    raise AmbiguousError("the log's words and mnemonics do not show which chip it is of", readings)


def _votes(words: np.ndarray, mnemonics: pd.Series) -> list[int]:
    """Count, for the 950 and the 910B, the words and the mnemonics that only its table has."""
    tables = [cached_table(chip, ()) for chip in ("950", "910B")]
    names = [pd.Series(table.names(table.match(words, SCALAR)), dtype="str") for table in tables]
    stems = mnemonics.str.replace(r"\..*", "", regex=True)
    votes = []
    for own, other, other_table in zip(names, names[::-1], tables[::-1], strict=True):
        is_called_so = own.str.replace(r"\..*", "", regex=True) == stems
        is_shared = stems.isin({row.name.partition(".")[0] for row in other_table.rows})
        votes.append(int(((own.notna() & other.isna()) | (is_called_so & ~is_shared)).sum()))
    return votes
