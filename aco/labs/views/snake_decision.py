"""The table that explains how an ant player decided one move of Snake."""

from aco.labs.messages import Decision
from aco.snake import MOVES
from aco.snake.search import Search, Trace

ARROWS = {"left": "←", "right": "→", "up": "↑", "down": "↓"}


def describe_decision(step: int, search: Search, trace: Trace) -> Decision:
    """Return the table for the move after `step` moves, which `search` decided."""
    if search.route:
        return _describe_plan(step, search, trace)
    return _describe_vote(search, trace)


def _describe_plan(step: int, search: Search, trace: Trace) -> Decision:
    """Compare the planner's routes by their cost, which is steps + foresight × roughness."""
    rows = []
    chosen = None
    for index, (label, candidate) in enumerate(trace.candidates.items()):
        if candidate is None:
            rows.append([label, "–", "–", "–", "none arrived"])
            continue
        step_count, cost, is_played = candidate
        costs = [str(step_count), f"{cost - step_count:.2f}", f"{cost:.2f}"]
        rows.append([label, *costs, "played" if is_played else ""])
        chosen = index if is_played else chosen
    title = f"Move {step - search.step + 1} of {len(search.route) - 1} on the cheapest route"
    return Decision(
        title="The last food is adjacent, so no route is needed" if chosen is None else title,
        columns=["route", "steps", "+ roughness", "= cost", ""],
        rows=rows,
        chosen=chosen,
    )


def _describe_vote(search: Search, trace: Trace) -> Decision:
    """List each direction's initial transition probability, arrivals, vote and safety."""
    votes = search.shares
    played_move = search.select_move()
    rows = []
    for move in MOVES:
        cells = ["–"] * 4
        if first_move := trace.first_moves.get(move):
            tau, eta, probability, arrival_count = first_move
            tau_text = f"{tau:.3g}" if tau < 1000 else f"{tau:.0f}"
            cells = [tau_text, f"{eta:.2f}", f"{probability:.0%}", f"{arrival_count:,}"]
        verdict = "" if move in search.safe else "unsafe" if move in votes else "blocked"
        vote = f"{votes[move]:.0%}" if move in votes else "–"
        rows.append(
            [ARROWS[move], *cells, vote, verdict or ("played" if move == played_move else "")]
        )
    return Decision(
        title=_format_vote_title(search, played_move),
        columns=["move", "start τ", "η", "1st ant’s p", "arrived", "vote", ""],
        rows=rows,
        chosen=list(MOVES).index(played_move) if votes else None,
    )


def _format_vote_title(search: Search, played_move: str) -> str:
    if not search.scores:
        return "Every move is blocked"
    if not search.safe:
        return f"No move is safe, so it plays the first legal one: {played_move}"
    winner = max(search.scores, key=search.scores.__getitem__)
    if winner not in search.safe:
        return f"{winner.capitalize()} would cut off the tail, so it plays {played_move}"
    if not search.rows[:, -1].any():
        return f"No ant arrived, so η alone decides: {played_move}"
    return f"The ants’ vote decides: {played_move}"
