"""`python -m explorer [FILE] [JupyterLab options]`."""

from explorer.launcher.server import main

main()
