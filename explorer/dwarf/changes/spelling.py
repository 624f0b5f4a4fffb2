"""Keys under which the names that different compilers give to one type are equal."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from explorer.dwarf.names.spellings import const_first, neutral
from explorer.dwarf.types.catalogue import Strings
from explorer.dwarf.types.places import arrow

# Compilers write values, functions and unnamed types among template arguments each in their own way, and
# gcc leaves the default arguments out of an argument's scope.
UNSETTLED = r"<.*[('{\[]|<lambda|<unnamed|<.*>::.*>"


def name_keys(names: Strings) -> Strings:
    """Return the names in a form that does not depend on the compiler."""
    codes, distinct = pd.factorize(names)
    texts = pd.Series(distinct).str.replace("typedef __va_list_tag ", "")
    is_east = texts.str.contains(r"(?:>[\w:]*|\([\w: ]+) const\b")
    texts[is_east] = [const_first(text) for text in texts[is_east]]
    return neutral(texts.array).take(codes, allow_fill=True)


def stems(keys: Strings) -> Strings:
    """Return the names without their template arguments."""
    codes, distinct = pd.factorize(keys)
    texts = pd.Series(distinct)
    return texts.str.replace(r"<.*>", "<>", regex=True).array.take(codes, allow_fill=True)


def are_among(names: pd.Series, others: pd.Series) -> np.ndarray:
    """Tell which names are among `others`. `Series.isin` would convert each of those in Python."""
    return pc.is_in(arrow(names.array), arrow(others.array)).to_numpy(zero_copy_only=False)
