"""Compile the kernels in the order in which the course needs them: `python -m aco.warm`."""

import networkx

from aco import bridge, custom, graph, grid, snake, solve, tsp

solve(grid.problem(grid.load("rooms"), preset="classroom"), iterations=2)
bridge.simulate()
solve(graph.problem(networkx.path_graph(3), 0, 2), iterations=2)
solve(tsp.problem("random30", local_search=False), iterations=2)
solve(grid.problem(grid.load("rooms"), preset="best"), iterations=2)
snake.play(4, "planner", progress=False)
snake.play(4, "classic", progress=False)
solve(tsp.problem("random30"), iterations=2)
solve(tsp.problem("random200"), iterations=2)
solve(custom.problem(lambda ant: ant.choose(0, [True]), (1, 1), compiled=False), iterations=2)
