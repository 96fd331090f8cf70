"""Metric learners, and the table from name to learner."""

from histolearn.learners.auto import AutoMetric
from histolearn.learners.cdml import CDML
from histolearn.learners.cdmlcv import CDMLCV
from histolearn.learners.chi2lmnn import Chi2LMNN
from histolearn.learners.cmm import CMM
from histolearn.learners.common.base import CollapseWarning, Learner, Step
from histolearn.learners.dmkd import DMKD
from histolearn.learners.gblmnn import GBLMNN
from histolearn.learners.itml import ITML
from histolearn.learners.lda import LDA
from histolearn.learners.lmnn import LMNN
from histolearn.learners.mmc import MMC
from histolearn.learners.nca import NCA
from histolearn.learners.weak import WeakCDML

LEARNERS: dict[str, type[Learner]] = {
    "cdml": CDML,
    "cdmlcv": CDMLCV,
    "auto": AutoMetric,
    "weakcdml": WeakCDML,
    "chi2lmnn": Chi2LMNN,
    "dmkd": DMKD,
    "lmnn": LMNN,
    "gblmnn": GBLMNN,
    "itml": ITML,
    "mmc": MMC,
    "cmm": CMM,
    "nca": NCA,
    "lda": LDA,
}

__all__ = [
    "CDML",
    "CDMLCV",
    "CMM",
    "DMKD",
    "GBLMNN",
    "ITML",
    "LEARNERS",
    "LMNN",
    "MMC",
    "AutoMetric",
    "Chi2LMNN",
    "CollapseWarning",
    "Step",
    "WeakCDML",
]
