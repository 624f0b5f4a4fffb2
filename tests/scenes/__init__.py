"""A module for each explorer, with what the tests over all explorers need to know about it.

`SCENES` names functions that each return a `Screen`; between them they put real content in every tab.
`PLAYS` names the `Play`s for random use. `VARIABLES`, if there, are objects that copied code refers to.
"""

import importlib
import pkgutil

MODULES = {
    found.name: importlib.import_module(f"{__name__}.{found.name}")
    for found in pkgutil.iter_modules(__path__)
}
