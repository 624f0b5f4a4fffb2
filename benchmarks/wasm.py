"""Reading and comparing traces of 1.2 million lines. Node 24 records one, and the others are made from it."""
