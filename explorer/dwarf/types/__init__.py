"""The layouts of types, and how they differ between builds."""
