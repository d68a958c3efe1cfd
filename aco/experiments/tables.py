"""Result tables for a paper: mean ± SD, as a DataFrame, Markdown or LaTeX."""

import numpy as np
import pandas as pd

from aco.core.types import FloatArray
from aco.core.validation import check_choice, check_int
from aco.experiments import ranking, schema
from aco.experiments.schema import Columns

BEST_MARK = " *"
_GREEK_COMMANDS = (  # in Unicode order, from α
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
_LATEX_COMMANDS = dict(enumerate(_GREEK_COMMANDS.split(), ord("α"))) | {
    ord(character): command
    for character, command in zip(
        "Δ±×≤≥∞→\\~^|",
        ["Delta", "pm", "times", "leq", "geq", "infty", "to", "backslash", "sim", "wedge", "vert"],
        strict=True,
    )
}
# Users' names must stay literal text. After a row's \\, LaTeX would parse [ and * as options.
_ESCAPES = {
    "latex": {code: f"$\\{command}$" for code, command in _LATEX_COMMANDS.items()}
    | {ord(character): f"\\{character}" for character in "&%$#_{}"}
    | {ord("₀") + digit: f"$_{digit}$" for digit in range(10)}
    | str.maketrans({"<": "$<$", ">": "$>$", "−": "$-$", "[": "{[}", "*": "{*}"}),
    "markdown": {ord(character): f"\\{character}" for character in "\\`*_[]|~$"}
    | str.maketrans({"&": "&amp;", "<": "&lt;"}),
}
_BOLD_TEMPLATES = {"latex": r"\textbf{{{}}}", "markdown": "**{}**"}


def tabulate(
    table: pd.DataFrame,
    values: Columns = None,
    by: Columns = None,
    *,
    to: str = "frame",
    digits: int | None = None,
    maximize: Columns | bool = None,
) -> pd.DataFrame | str:
    """Format the mean ± SD of each setting, and mark the best mean on each problem.

    The mark is not a significance test. A cell with failed runs counts them, shows the other
    runs, and is never the best. If any run was not ACO, the column `algorithm` names each row's.

    Parameters
    ----------
    table : DataFrame
        From `aco.sweep`.
    values : str or list of str, optional
        The columns to show; by default "cost", or else the first outcome.
    by : str or list of str, optional
        The columns to group by; by default the parameters that vary.
    to : {"frame", "markdown", "latex"}, default "frame"
        The output format. The best mean has a star in a DataFrame, and is otherwise bold.
    digits : int, optional
        The number of decimal places, from 0 to 15. The default is 2, or enough to give a mean
        below 1 three significant digits.
    maximize : str, list of str or bool, optional
        The columns in which higher is better, or True or False for all `values`. By default the
        table's metadata decides.

    Returns
    -------
    DataFrame or str
        A DataFrame of strings, or the Markdown or LaTeX source.

    Raises
    ------
    ValueError
        If `to` or `digits` is invalid, a column is missing or not numeric, or the table does not
        determine `maximize`.
    """
    to = check_choice("to", to, ("frame", *_BOLD_TEMPLATES))
    values, by = schema.resolve_columns(table, values, by)
    # Each problem has its own best, unless only problems are compared, and in one unit.
    has_mixed_units = any(len(schema.get_units(table, value)) > 1 for value in values)
    is_per_problem = "problem" in by and (len(by) > 1 or has_mixed_units)
    sections = []
    for _, runs in schema.group_runs(table, ["problem"] if is_per_problem else []):
        levels, groups = zip(*schema.group_runs(runs, by), strict=True)
        cells = {}
        for value in values:
            sign = _resolve_sign(runs, value, maximize)
            samples = [ranking.compute_scores(group, value, sign) for group in groups]
            as_percent = schema.check_unit(runs, value) == "fraction"
            cells[value] = _format_cells(samples, sign, digits, as_percent)
        algorithms = pd.DataFrame([schema.describe_algorithm(table, group, by) for group in groups])
        sections.append(pd.DataFrame(levels, columns=by).join(algorithms).assign(**cells))
    frame = pd.concat(sections, ignore_index=True)
    if to == "frame":
        return frame.set_index(by) if by else frame

    for name in by:
        labels = schema.make_exact_labels(frame[name])
        frame[name] = [labels.get(level, level) for level in frame[name]]
    rows = [[_render_cell(cell, to) for cell in row] for row in [frame.columns, *frame.to_numpy()]]
    label_count = len(frame.columns) - len(values)
    if to == "markdown":
        rows.insert(1, ["---"] * label_count + ["---:"] * len(values))
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    begin = rf"\begin{{tabular}}{{{'l' * label_count}{'r' * len(values)}}}"
    return "\n".join([begin, r"\hline", header, r"\hline", *body, r"\hline", "\\end{tabular}\n"])


def _resolve_sign(runs: pd.DataFrame, value: str, maximize: Columns | bool) -> int:
    """Return the objective sign. A column that a list omits is minimized, if not marked."""
    if isinstance(maximize, bool | None):
        return ranking.get_objective_sign(runs, value, maximize)
    is_listed = value in schema.check_columns(runs, maximize)
    return -1 if is_listed or ranking.infer_maximize(runs, value) else 1


def _format_cells(
    samples: list[FloatArray], sign: int, digits: int | None, as_percent: bool
) -> list[str]:
    """Format each method's scores in one measure. All means that print as the best are marked."""
    best_mean = min(map(ranking.compute_mean, samples))
    if digits is None:
        is_small = 1e-9 < abs(best_mean) < 1 and not as_percent
        digits = 2 - int(np.log10(abs(best_mean)) // 1) if is_small else 2
    spec = f"z.{check_int('digits', digits, 0, 15)}{'%' if as_percent else 'f'}"
    cells = []
    for scores in samples:
        valid_scores = scores[scores < np.inf]
        cell = (
            f"{sign * valid_scores.mean():{spec}}".replace("-", "−") if valid_scores.size else "–"
        )
        if not np.isnan(sd := ranking.compute_sd(valid_scores)):
            cell += f" ± {sd:{spec}}"
        if failure_count := len(scores) - len(valid_scores):
            cell += f" ({failure_count} of {len(scores)} failed)"
        elif format(ranking.compute_mean(scores), spec) == format(best_mean, spec):
            cell += BEST_MARK
        cells.append(cell)
    return cells


def _render_cell(cell: object, to: str) -> str:
    """Escape a cell for the format `to`, and replace a number's BEST_MARK with bold type."""
    text = " ".join((f"{cell:g}" if isinstance(cell, float) else str(cell)).split())
    if text.endswith(BEST_MARK) and (text[0] in "−0123456789" or text == f"inf{BEST_MARK}"):
        return _BOLD_TEMPLATES[to].format(text.removesuffix(BEST_MARK).translate(_ESCAPES[to]))
    return text.translate(_ESCAPES[to])
