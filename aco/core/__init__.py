"""The colony's main loop and its data structures, independent of any one kind of problem."""
