from .statistics import compare as compare
from .statistics import friedman as friedman
from .statistics import summary as summary
from .sweeps import read as read
from .sweeps import rescue as rescue
from .sweeps import sweep as sweep
from .tables import tabulate as tabulate
