"""The double bridge of Goss, Aron, Deneubourg and Pasteels (1989): two paths from nest to food."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from aco.bridge.kernels.crossing import LONG, SHORT, simulate_crossings
from aco.core.kernels.rng import create_rng_state
from aco.core.types import FloatArray, IntArray
from aco.core.validation import check_bool, check_float, check_int, resolve_seed

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["FOOD", "LONG", "NEST", "SHORT", "Crossings", "simulate"]

NEST = 0
FOOD = 1
MAX_ANTS = 10_000_000  # limits the duration of the kernel call, which Ctrl-C cannot interrupt


@dataclass(frozen=True, eq=False, repr=False)
class Crossings:
    """The result of `simulate`. Each array has an entry for each ant, in order of departure.

    Attributes
    ----------
    branches : ndarray of int
        The branch that each ant chose: SHORT or LONG.
    pheromone : ndarray of float
        τ at each ant's departure, indexed by [ant, NEST or FOOD, SHORT or LONG].
    durations : tuple of float
        The seconds needed to cross the short and the long branch.
    flux : float
        The number of ants that depart from each end in one second.
    late : int
        The number of ants that departed before the short branch opened.
    seed : int
        The seed that reproduces this run.
    """

    branches: IntArray
    pheromone: FloatArray
    durations: tuple[float, float]
    flux: float
    late: int
    seed: int

    @property
    def times(self) -> FloatArray:
        """Each ant's departure time, in seconds."""
        return np.arange(len(self.branches)) / (2 * self.flux)

    @property
    def ends(self) -> IntArray:
        """The end from which each ant departed: NEST or FOOD."""
        return np.arange(len(self.branches)) % 2

    @property
    def share(self) -> float:
        """The fraction that chose the short branch, of the last half of the ants with a choice."""
        first_ant = (self.late + len(self.branches)) // 2
        return float(np.mean(self.branches[first_ant:] == SHORT))

    def traffic(self, window: int = 50) -> FloatArray:
        """Return the moving average of the fraction of ants that chose the short branch.

        Parameters
        ----------
        window : int, default 50
            The number of most recent ants in each average.

        Returns
        -------
        ndarray
            The fraction at each ant's departure.

        Raises
        ------
        ValueError
            If `window` is not a positive integer.
        """
        window = check_int("window", window)
        short_counts = np.cumsum(self.branches == SHORT)
        short_counts[window:] = short_counts[window:] - short_counts[:-window]
        return short_counts / np.arange(1, len(short_counts) + 1).clip(max=window)

    @property
    def history(self) -> pd.DataFrame:
        """A row for each ant: time, end, branch, tau_short and tau_long at its end, and traffic."""
        import pandas as pd  # slow to import

        local_tau = self.pheromone[np.arange(len(self.branches)), self.ends]
        return pd.DataFrame(
            {
                "time": self.times,
                "end": pd.Categorical.from_codes(self.ends, pd.Index(["nest", "food"])),
                "branch": pd.Categorical.from_codes(self.branches, pd.Index(["short", "long"])),
                "tau_short": local_tau[:, SHORT],
                "tau_long": local_tau[:, LONG],
                "traffic": self.traffic(),
            }
        )

    def summary(self) -> dict[str, float]:
        """Return this run's outcome for `aco.sweep`.

        Returns
        -------
        dict
            "share", and "maximize", which tells the sweep that a higher share is better.
        """
        return {"share": self.share, "maximize": True}

    def __repr__(self) -> str:
        return f"<Crossings: {self.share:.0%} ended on the short branch, seed {self.seed}>"


def simulate(
    ratio: float = 2.0,
    *,
    ants: int = 1000,
    late: int = 0,
    alpha: float = 2.0,
    k: float = 20.0,
    rho: float = 0.0,
    by_length: bool = False,
    flux: float = 0.5,
    crossing: float = 20.0,
    seed: int | None = None,
) -> Crossings:
    """Simulate the double bridge experiment. The defaults are those of the paper.

    Ants depart from the nest and the food alternately. Each chooses a branch with weight
    (k + τ)^α, where τ is that branch's pheromone at the ant's own end.

    Parameters
    ----------
    ratio : float, default 2
        The long branch's length divided by the short branch's; from 1 to 1,000.
    ants : int, default 1000
        The number of ants that cross with both branches open.
    late : int, default 0
        The number of ants that cross first, with the short branch closed. `ants` + `late` is at
        most 10,000,000.
    alpha : float, default 2
        The exponent α in a branch's weight; from 0 to 1,000.
    k : float, default 20
        The attraction of a branch with no pheromone; positive.
    rho : float, default 0
        The fraction of pheromone that evaporates in one second.
    by_length : bool, default False
        Whether ants on the long branch deposit 1 / `ratio`, as artificial ants do, instead of 1.
    flux : float, default 0.5
        The number of ants that depart from each end in one second.
    crossing : float, default 20
        The seconds needed to cross the short branch.
    seed : int, optional
        The same seed gives the same run. By default one is drawn; see ``result.seed``.

    Returns
    -------
    Crossings
        Each ant's branch, the `pheromone`, the short branch's final `share` and the `history`.

    Raises
    ------
    ValueError
        If a parameter is out of range.

    References
    ----------
    Goss, Aron, Deneubourg and Pasteels (1989).
    """
    ratio = check_float("ratio", ratio, 1, 1000)
    late = check_int("late", late, 0, MAX_ANTS - 1)
    ant_count = late + check_int("ants", ants, 1, MAX_ANTS - late)
    flux = check_float("flux", flux, 1e-6, 1e6)
    crossing = check_float("crossing", crossing, 1e-6, 1e6)
    seed = resolve_seed(seed)

    durations = (crossing, crossing * ratio)
    step_seconds = 1 / (2 * flux)
    # A deposit takes effect at the next departure. Rounding keeps 28.000000000000004 steps at 28.
    delays = np.ceil(np.round(np.divide(durations, step_seconds), 9))
    branches = np.empty(ant_count, np.int8)
    pheromone = np.zeros((ant_count, 2, 2))
    simulate_crossings(
        branches,
        pheromone,
        create_rng_state(seed),
        delays=delays.clip(min=1).astype(np.int64),
        deposits=np.array([1, 1 / ratio if check_bool("by_length", by_length) else 1.0]),
        persistence=(1 - check_float("rho", rho, 0, 1)) ** step_seconds,
        k=check_float("k", k, 1e-6),
        alpha=check_float("alpha", alpha, 0, 1000),
        opening_step=late,
    )
    return Crossings(
        branches=branches, pheromone=pheromone, durations=durations, flux=flux, late=late, seed=seed
    )
