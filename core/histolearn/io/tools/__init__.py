"""Tools whose tables have a known signature. Each only declares the roles in its table."""

from histolearn.io.table import RawTable, Roles
from histolearn.io.tools import (
    bracken,
    feature_counts,
    htseq,
    humann,
    kraken,
    lefse,
    metaphlan,
    mothur,
    orange,
    qiime2,
)

_TOOLS = (orange, mothur, feature_counts, bracken, kraken, humann, htseq, lefse, metaphlan, qiime2)


def declared_roles(table: RawTable) -> Roles | None:
    """The roles that the first tool to recognise a table of cells gives it."""
    return next(filter(None, (tool.roles_of(table) for tool in _TOOLS)), None)
