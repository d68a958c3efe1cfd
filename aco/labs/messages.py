"""The messages between the kernel and the canvas in frontend/.

A scene holds for a whole run, and a frame for one playback position. Cells are flat indices, and
pheromone levels run from 0 to 255.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

from aco.core.types import BoolArray, FloatArray, IntArray

if TYPE_CHECKING:
    from aco.labs.work import SavedSettings, SavedWorlds

type Curves = dict[str, FloatArray | IntArray]
type Point = list[float]  # [row, column], or [x, y, the city there or null, cities_id]


class Scene(TypedDict):
    """What every lab sends for a run. `Run.make_scene` adds the optional keys."""

    curves: Curves
    caption: NotRequired[str]
    length: NotRequired[int]
    finished: NotRequired[bool]
    band: NotRequired[Curves]  # shape (points, 2): each curve's minimum and maximum over seeds


class ColonyScene(Scene):
    """A colony's run."""

    changes: list[int]  # the iterations after which the problem changed
    iteration_count: int | None
    algorithm: str  # empty for ACO
    rule: str
    maximize: bool


class BridgeScene(Scene):
    """A double bridge simulation."""

    branches: IntArray
    durations: list[float]  # of a crossing of each branch, in positions
    late: int


class SnakeScene(Scene):
    """A game so far."""

    shape: tuple[int, int]
    start_length: int
    status: str
    stride: int  # steps between the points of the score curve
    heads: IntArray
    meals: IntArray
    foods: IntArray


class Inspector(TypedDict, total=False):
    """The ant's view: the transition probabilities at one location."""

    title: str
    location: int
    moves: list[str]
    targets: IntArray
    decision_count: int
    chosen: int  # the index of the move that was taken
    alpha: float
    beta: float
    q0: float
    columns: dict[str, list[float]]  # tau, eta, weight and probability, for each move


class Frame(TypedDict, total=False):
    """What any lab may send for a position."""

    position: int
    hint: str
    levels: IntArray
    tau_range: list[float]


class ColonyFrame(Frame, total=False):
    """A colony after one iteration."""

    previous_levels: IntArray
    cost_label: str
    metrics: list[tuple[str, str]]  # (value, label)
    route: IntArray | list[int]
    previous_route: IntArray | list[int]
    track_nodes: IntArray  # of all ants shown, concatenated
    track_lengths: IntArray | list[int]
    dead: BoolArray
    inspector: Inspector


class GridFrame(ColonyFrame, total=False):
    """A colony on a map."""

    rows: int
    columns: int
    walls: IntArray  # 255 is a wall, and a lower value is a tint
    nest: int
    food: int


class TourFrame(ColonyFrame, total=False):
    """A colony on cities."""

    xy: FloatArray  # as fractions of the board
    cities_id: int  # identifies the cities that the frame's indices refer to
    viewport: str  # when it changes, the zoom is reset
    aspect: float
    names: Sequence[str] | None
    tool: str
    edges: IntArray
    closed: bool
    symmetric: bool
    visits: dict[str, list[object]]


class GraphFrame(TourFrame, total=False):
    """A colony on a graph."""

    nest: int
    food: int


class TableFrame(ColonyFrame, total=False):
    """A colony on any other problem."""

    has_drawing: bool
    shape: tuple[int, ...]  # of the pheromone
    rows: int  # of `levels`, which may be downsampled
    columns: int


class BridgeFrame(Frame, total=False):
    """The bridge as one ant leaves."""

    branch_pheromone: FloatArray


class Decision(TypedDict):
    """The table that explains a move of Snake."""

    title: str
    columns: list[str]
    rows: list[list[str]]
    chosen: int | None  # the index of the row that is played


class SnakeFrame(Frame, total=False):
    """The search behind one move."""

    best: FloatArray  # these three are the planner's
    mean: FloatArray
    reserve_cost: float
    track_nodes: IntArray
    track_lengths: IntArray
    decision: Decision
    votes: list[tuple[int, float, bool]]  # (cell, fraction of the vote, whether it is safe)


class Clock(TypedDict):
    """The playback state. `sequence` increases with each seek."""

    sequence: int
    position: int
    playing: bool
    speed: float


class ParameterMapScene(TypedDict, total=False):
    """The parameter map so far; empty while it is off."""

    axes: list[dict[str, str | list[float]]]  # name, symbol and levels, of y and then x
    marker: list[float | None]  # the sliders' values as level indices; None for a schedule
    cells: FloatArray  # shape (cells, 4): row, column, mean cost and seed count


class TickMessage(TypedDict):
    """From the browser: the position that its clock has reached."""

    kind: Literal["tick"]
    sequence: int
    position: int
    ended: bool


class SetMessage(TypedDict):
    """From the browser: new values for controls."""

    kind: Literal["set"]
    values: dict[str, float]


class StatusMessage(TypedDict):
    """From the browser: text for the status line."""

    kind: Literal["status"]
    text: str


class PointerMessage(TypedDict):
    """From the browser: a click, which has one point, or a drag so far."""

    kind: Literal["pointer"]
    points: list[Point]
    stroke_id: int


class InspectMessage(TypedDict):
    """From the browser: where to open the ant's view, or None to close it."""

    kind: Literal["inspect"]
    location: int | None


class PingMessage(TypedDict):
    """From the browser: a request for an answer that carries the same `time`."""

    kind: Literal["ping"]
    time: float


class RestoreMessage(TypedDict):
    """From the browser: an earlier lab's work, from the cell's metadata."""

    kind: Literal["restore"]
    id: str
    settings: "SavedSettings"
    worlds: "SavedWorlds"


class EventMessage(TypedDict):
    """From the browser: a screenshot, in the message's buffer, or the canvas's removal."""

    kind: Literal["screenshot", "detach"]


type BrowserMessage = (
    TickMessage
    | SetMessage
    | StatusMessage
    | PointerMessage
    | InspectMessage
    | PingMessage
    | RestoreMessage
    | EventMessage
)
