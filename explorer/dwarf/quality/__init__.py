"""How good the debug information is: how much of each variable it covers, and what is wrong in it."""
