"""Questions about types and data: layouts, globals, users, sizes, and changes between builds."""
