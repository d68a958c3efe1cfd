"""Running Stützle's ACOTSP, the C reference, on the same cities and settings as `aco.solve`."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import aco

RULE_FLAGS = {"as": "--as", "elitist": "--eas", "rank": "--ras", "mmas": "--mmas", "acs": "--acs"}
LOCAL_SEARCH_CODES = {False: 0, "2-opt": 1, "3-opt": 3}
OUTPUT_LABELS = ("Best Solution in try 0 is", "Initialization took", "t_avgtotal =")


class Run(NamedTuple):
    """ACOTSP's result, and the CPU times that it reports."""

    cost: float
    setup_seconds: float
    search_seconds: float


def format_tsplib(cities):
    """Return a TSPLIB file for cities with coordinates. ACOTSP rounds every distance."""
    header = f"NAME : instance\nTYPE : TSP\nDIMENSION : {len(cities)}\n"
    header += f"EDGE_WEIGHT_TYPE : {cities.metric.upper()}\nNODE_COORD_SECTION\n"
    return header + "".join(f"{k} {x} {y}\n" for k, (x, y) in enumerate(cities.xy, 1)) + "EOF\n"


def generate_cities(name):
    """Return the cities for a name such as "uniform200" or "clustered400", the same each time."""
    kind, digits = re.fullmatch(r"(uniform|clustered)(\d+)", name).groups()
    city_count = int(digits)
    rng = np.random.default_rng(city_count)
    xy = rng.uniform(0, 1e5, (city_count, 2))
    if kind == "clustered":  # most clusters are larger than a candidate list
        cluster_count = max(city_count // 40, 3)
        xy = rng.normal(xy[rng.integers(cluster_count, size=city_count)], 1e4 / cluster_count**0.5)
    return aco.tsp.Cities(xy.round(), metric="euc_2d", name=name)


def run_acotsp(binary, tsplib_text, seed, *options):
    """Run one trial with these command-line options."""
    command = [Path(binary).resolve(), "-i", "instance.tsp", "--quiet", "-r", 1, "--seed", seed + 1]
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "instance.tsp").write_text(tsplib_text)
        arguments = list(map(str, [*command, *options]))
        output = subprocess.check_output(arguments, cwd=directory, text=True)
    return Run(*(float(re.search(rf"{label} (\S+)", output)[1]) for label in OUTPUT_LABELS))


def list_options(rule, ant_count, tour_count, local_search=False):
    """Return the options that match our defaults for α, β, ρ and the candidate lists.

    ACOTSP would restart under every rule. Only MAX–MIN, to which restarts belong, keeps them.
    """
    rho = 0.2 if local_search and rule == "mmas" else aco.rules.RULES[rule].default_rho
    options = [RULE_FLAGS[rule], "-l", LOCAL_SEARCH_CODES[local_search], "-m", ant_count]
    options += ["-g", 20, "-a", 1, "-b", 2, "-e", rho, "-s", tour_count, "-t", 0]
    return options if rule == "mmas" else [*options, "--restart", "never"]
