"""Metric learners, and the table from name to learner."""

from typing import Any

from histolearn.learners.base import CollapseWarning, Step
from histolearn.learners.cdml import CDML
from histolearn.learners.chi2lmnn import Chi2LMNN

LEARNERS: dict[str, Any] = {
    "cdml": CDML,
    "chi2lmnn": Chi2LMNN,
}

__all__ = ["CDML", "LEARNERS", "Chi2LMNN", "CollapseWarning", "Step"]
