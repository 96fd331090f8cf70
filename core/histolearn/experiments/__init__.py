"""The tables and figures of the CDML and DMKD papers, measured again."""

from histolearn.experiments._records import Claim, Progress, Result

__all__ = ["Claim", "Progress", "Result"]
