"""`python -m explorer [FILE] [JupyterLab options]`."""

import sys

from explorer.core.errors import ExplorerError
from explorer.launcher.server import launch

try:
    launch(sys.argv[1:])
except ExplorerError as error:
    sys.exit(f"explorer: {error}")
