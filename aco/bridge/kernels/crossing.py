"""The double bridge's simulation loop. Ant i departs from end i % 2 at time step i."""

from aco.core.kernels.jit import jit_without_nrt
from aco.core.kernels.rng import draw_uniform
from aco.core.kernels.selection import compute_power
from aco.core.types import FloatArray, IntArray, RngState

SHORT = 0
LONG = 1


@jit_without_nrt
def simulate_crossings(
    branches: IntArray,
    pheromone: FloatArray,
    rng: RngState,
    delays: IntArray,  # by branch: the time steps that a crossing takes
    deposits: FloatArray,  # by branch: what an ant deposits at each end
    persistence: float,  # the fraction of pheromone that remains after one time step
    k: float,
    alpha: float,
    opening_step: int,  # the short branch is closed before this time step
) -> None:
    """Fill in each ant's branch, and `pheromone[ant, end, branch]` at its departure."""
    for ant in range(len(branches)):
        tau = pheromone[ant]
        end = ant % 2
        if ant > 0:
            for either_end in range(2):
                for branch in (SHORT, LONG):
                    previous_tau = pheromone[ant - 1, either_end, branch]
                    tau[either_end, branch] = persistence * previous_tau
            # The previous ant deposited at its own end when it departed.
            previous_branch = branches[ant - 1]
            tau[1 - end, previous_branch] += persistence * deposits[previous_branch]
        for branch in (SHORT, LONG):
            # An ant deposits at the far end when it arrives, which is sooner by the short branch.
            arriving_ant = ant - delays[branch]
            if arriving_ant >= 0 and branches[arriving_ant] == branch:
                tau[1 - arriving_ant % 2, branch] += deposits[branch]
        # (k + S)^α / ((k + S)^α + (k + L)^α), rearranged so that overflow cannot give inf / inf.
        long_to_short = (k + tau[end, LONG]) / (k + tau[end, SHORT])
        short_probability = 1 / (1 + compute_power(long_to_short, alpha))
        prefers_short = draw_uniform(rng) < short_probability
        branches[ant] = SHORT if prefers_short and ant >= opening_step else LONG
