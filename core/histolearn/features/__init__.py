"""Turn images and texts into histograms."""

from histolearn.features._base import ImageFeatures as _ImageFeatures
from histolearn.features._colour import ColourHistogram
from histolearn.features._orientation import ColourOrientationHistogram, OrientationHistogram
from histolearn.features._refit import refit
from histolearn.features._words import LLCPyramid, VisualWords

FEATURES: dict[str, type[_ImageFeatures]] = {
    "colour": ColourHistogram,
    "sift": OrientationHistogram,
    "csift": ColourOrientationHistogram,
    "words": VisualWords,
    "llc": LLCPyramid,
}

__all__ = [
    "FEATURES",
    "ColourHistogram",
    "ColourOrientationHistogram",
    "LLCPyramid",
    "OrientationHistogram",
    "VisualWords",
    "refit",
]
