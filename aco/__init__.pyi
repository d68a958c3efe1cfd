from . import bridge as bridge
from . import course as course
from . import custom as custom
from . import experiments as experiments
from . import graph as graph
from . import grid as grid
from . import labs as labs
from . import plot as plot
from . import rules as rules
from . import snake as snake
from . import tsp as tsp
from .core.colony import Colony as Colony
from .core.colony import solve as solve
from .core.result import Result as Result
from .experiments import compare as compare
from .experiments import summary as summary
from .experiments import sweep as sweep

__version__: str
