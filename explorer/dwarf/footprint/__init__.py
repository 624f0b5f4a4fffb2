"""Where the loaded bytes of a program go, and how that changed between two builds."""
