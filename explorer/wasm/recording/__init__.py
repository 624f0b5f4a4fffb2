"""Running a program under Node, with instrumented copies of its modules, to record its trace."""
