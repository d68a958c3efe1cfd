"""Each scenario's note holds across seeds, and its own seed is typical."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import aco
from aco.labs.views.snake import SCENARIOS as SNAKE_SCENARIOS

SEEDS = range(10)


def run_lab(lab, **values):
    lab.set(**values)
    return lab.result


@cache
def summarize_seeds(world, scenario=None, **changes):
    """Return a row for each seed, with costs as multiples of the optimum."""
    lab = getattr(aco.labs, world)()
    if scenario:
        lab.scenario(scenario)
    rows = []
    for seed in SEEDS:
        result = run_lab(lab, seed=seed, **changes)
        history = result.history
        mean = history["mean"] / result.optimum
        rows.append(
            {
                "best": result.cost / result.optimum,
                "early": mean[:3].mean(),
                "late": mean[-10:].mean(),
                "arrived_early": history["arrived"][:5].mean(),
                "arrived_late": history["arrived"][-10:].mean(),
                "stagnation": history["stagnation"].iloc[-1],
            }
        )
    return pd.DataFrame(rows)


parametrize_worlds = pytest.mark.parametrize("world", ["grid", "tsp"])


@parametrize_worlds
def test_pure_greed_does_not_improve(world):
    greedy = summarize_seeds(world, "Pure greed")
    baseline = summarize_seeds(world)
    assert np.allclose(greedy["late"], greedy["early"], rtol=0.1)
    assert (baseline["late"] < 0.8 * baseline["early"]).all()


@parametrize_worlds
def test_no_heuristic_starts_worse_and_improves(world):
    ablated = summarize_seeds(world, "No heuristic")
    assert ablated["early"].min() > summarize_seeds(world)["early"].max()
    assert (ablated["late"] < 0.8 * ablated["early"]).all()


@parametrize_worlds
def test_stagnation_converges_to_suboptimal_route(world):
    stagnated = summarize_seeds(world, "Stagnation")
    assert np.allclose(stagnated["late"], stagnated["best"], rtol=0.01)
    assert (stagnated["best"] > 1.001).all()
    assert stagnated["best"].mean() > summarize_seeds(world)["best"].mean() + 0.02


@parametrize_worlds
def test_no_evaporation_converges_more_slowly(world):
    without_evaporation, with_evaporation = (
        summarize_seeds(world, "No evaporation", rho=rho) for rho in (0, 0.2)
    )
    assert (without_evaporation["late"] < 0.9 * without_evaporation["early"]).all()
    assert without_evaporation["late"].min() > with_evaporation["late"].max()


def test_u_trap_arrivals_increase():
    trapped = summarize_seeds("grid", "The U trap")
    assert (trapped["arrived_early"] < 20).all()
    assert (trapped["arrived_late"] > trapped["arrived_early"]).all()
    lab = aco.labs.grid()
    lab.scenario("The U trap")
    assert lab.result
    first = lab.run.record.get_snapshot(1).last
    dead_ends = np.array([route[-1] for route in first.routes])[first.costs == np.inf]
    assert ((dead_ends >= 5) & (dead_ends <= 14)).all(axis=1).mean() > 0.4


def compute_short_fractions(scenario):
    lab = aco.labs.bridge()
    lab.scenario(scenario)
    return np.array([run_lab(lab, seed=seed).share for seed in range(40)])


def test_equal_branches_converge_to_random_branch():
    fractions = compute_short_fractions("Equal branches")
    assert np.mean(abs(fractions - 0.5) > 0.3) > 0.6
    assert 0.3 < np.mean(fractions > 0.5) < 0.7


def test_no_feedback_splits_traffic_evenly():
    assert np.allclose(compute_short_fractions("No feedback"), 0.5, atol=0.08)


def test_late_shortcut_requires_evaporation():
    assert compute_short_fractions("Late shortcut").max() < 0.05
    assert compute_short_fractions("Forgetting").min() > 0.7


def play_games(scenario, **changes):
    lab = aco.labs.snake(4)
    lab.scenario(scenario)
    return [run_lab(lab, seed=seed, **changes) for seed in SEEDS]


def test_classic_snake_scores_less_without_pheromone():
    ablated = play_games("No pheromone")
    baseline = play_games("No pheromone", alpha=1.5)
    assert sum(game.score for game in ablated) < 0.9 * sum(game.score for game in baseline)
    scenario_seed = SNAKE_SCENARIOS["No pheromone"].values["seed"]
    assert ablated[scenario_seed].score < 0.9 * baseline[scenario_seed].score


def test_one_ant_wins_in_more_steps():
    single_ant = play_games("One ant")
    colony = play_games("One ant", ants=32, iterations=18)
    assert all(game.won for game in single_ant)
    assert np.mean([game.steps for game in single_ant]) > max(game.steps for game in colony)


OUTCOMES = {
    "grid": lambda result: result.history["mean"][-10:].mean(),
    "tsp": lambda result: result.history["mean"][-10:].mean(),
    "bridge": lambda crossings: abs(crossings.share - 0.5),
    "snake": lambda game: game.steps if game.won else game.score,
}


@pytest.mark.parametrize("world", OUTCOMES)
def test_scenario_seed_is_typical(world):
    lab = getattr(aco.labs, world)()
    median_seeds = {}
    for name, (_, values) in lab.scenarios.items():
        lab.scenario(name)
        outcomes = np.array([OUTCOMES[world](run_lab(lab, seed=s)) for s in range(11)])
        low, high = np.quantile(outcomes, [0.2, 0.8])
        if not low <= outcomes[values["seed"]] <= high:
            median_seeds[name] = int(outcomes.argsort()[5])
    assert not median_seeds, f"open these on the median seed: {median_seeds}"
