"""All that it takes to add a learner, a distance or a file format."""

from histolearn.distances.table import DISTANCES, Distance, pairwise
from histolearn.io.decisions import Decisions
from histolearn.io.formats import Format
from histolearn.io.options import OF_CELLS, Options
from histolearn.io.table import RawTable, Roles, table_of_cells, table_of_matrix
from histolearn.learners import LEARNERS
from histolearn.learners.common.base import Learner, Step
from histolearn.learners.common.formula import Formula, Part
from histolearn.learners.common.settings import RANK, Choice, Number
from histolearn.learners.linear.learner import LinearLearner
from histolearn.learners.simplex.learner import HistogramLearner

__all__ = [
    "DISTANCES",
    "LEARNERS",
    "OF_CELLS",
    "RANK",
    "Choice",
    "Decisions",
    "Distance",
    "Format",
    "Formula",
    "HistogramLearner",
    "Learner",
    "LinearLearner",
    "Number",
    "Options",
    "Part",
    "RawTable",
    "Roles",
    "Step",
    "pairwise",
    "table_of_cells",
    "table_of_matrix",
]
