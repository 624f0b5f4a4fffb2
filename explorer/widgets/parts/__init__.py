"""The parts that every explorer is made of."""
