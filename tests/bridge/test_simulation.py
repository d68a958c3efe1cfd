"""The double bridge, against its definition and the published histograms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aco.bridge.simulation import LONG, SHORT, simulate


def compute_expected_pheromone(run, ratio, rho, by_length):
    """Return the pheromone at each departure, as the sum of the individual deposits."""
    tau = np.zeros_like(run.pheromone)
    step_seconds = 1 / (2 * run.flux)
    for time, end, branch in zip(run.times, run.ends, run.branches, strict=True):
        amount = 1 / ratio if by_length and branch == LONG else 1
        arrival = time + np.ceil(round(run.durations[branch] / step_seconds, 6)) * step_seconds
        deposits = [(end, time, time + step_seconds), (1 - end, arrival, arrival)]
        for deposit_end, deposit_time, effective_time in deposits:
            is_later = run.times > effective_time - 1e-6
            ages = (run.times[is_later] - deposit_time).round(6)
            tau[is_later, deposit_end, branch] += amount * (1 - rho) ** ages
    return tau


@given(
    st.sampled_from([1, 1.4, 2, 3.33]),
    st.sampled_from([0, 0.05, 1]),
    st.booleans(),
    st.sampled_from([0.1, 0.5, 2]),
    st.integers(0, 30),
)
def test_pheromone_equals_sum_of_deposits(ratio, rho, by_length, flux, late):
    run = simulate(ratio, ants=90, late=late, rho=rho, by_length=by_length, flux=flux, seed=late)
    assert run.pheromone == pytest.approx(compute_expected_pheromone(run, ratio, rho, by_length))
    assert (run.branches[:late] == LONG).all()


def test_choice_frequencies_match_formula():
    runs = [simulate(ants=200, alpha=1.5, k=8, seed=seed) for seed in range(300)]
    local_tau = np.concatenate([run.pheromone[np.arange(200), run.ends] for run in runs])
    took_short = np.concatenate([run.branches == SHORT for run in runs])
    weights = (8 + local_tau) ** 1.5
    probability = weights[:, SHORT] / weights.sum(axis=1)
    for bin_index in range(5):
        ants = (probability * 5).astype(int) == bin_index
        assert abs(took_short[ants].mean() - probability[ants].mean()) < 2 / ants.sum() ** 0.5


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"ratio": 1}, [37, 9, 8, 7, 39]),
        ({"ratio": 1.4}, [23, 10, 8, 10, 49]),
        ({"ratio": 2}, [15, 6, 6, 7, 66]),
        ({"ratio": 2, "late": 1000}, [100, 0, 0, 0, 0]),
    ],
)
def test_histograms_match_published_values(options, expected):
    shares = [simulate(**options, seed=seed).share for seed in range(5000)]
    assert np.histogram(shares, 5, (0, 1))[0] / 50 == pytest.approx(expected, abs=6)


def test_late_shortcut_needs_evaporation_and_weighted_deposits():
    def compute_mean_share(**options):
        return np.mean([simulate(late=1000, seed=seed, **options).share for seed in range(30)])

    assert compute_mean_share(by_length=True) < 0.05
    assert 0.35 < compute_mean_share(rho=0.03) < 0.6
    assert compute_mean_share(rho=0.02, by_length=True) > 0.8


def test_drawn_seed_reproduces_run():
    run = simulate()
    assert (simulate(seed=run.seed).pheromone == run.pheromone).all()


def test_traffic_share_and_history():
    run = simulate(1, ants=100, late=20, seed=1)
    short = run.branches == SHORT
    assert run.share == short[70:].mean()
    assert run.traffic(10) == pytest.approx([short[: n + 1][-10:].mean() for n in range(120)])
    assert run.traffic(500)[-1] == short.mean()
    assert list(run.history["branch"] == "short") == list(short)


@pytest.mark.parametrize("options", [{"alpha": 1000, "k": 1e-6}, {"alpha": 0}, {"ants": 1}])
def test_extreme_parameters_give_finite_pheromone(options):
    run = simulate(**options, seed=0)
    assert np.isfinite(run.pheromone).all() and 0 <= run.share <= 1


@pytest.mark.parametrize(
    "options", [{"ratio": 0.5}, {"ants": 0}, {"ants": 10**9}, {"rho": 2}, {"k": 0}, {"late": -1}]
)
def test_invalid_parameter_raises(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must"):
        simulate(**options)
