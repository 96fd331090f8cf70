"""Give the samples their names, classes and groups, from wherever the options say."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from histolearn.datasets import Guess
from histolearn.io.cells import SURE_LABELS
from histolearn.io.decisions import NONE, Decisions
from histolearn.io.errors import listing
from histolearn.io.grid import Roles, as_list
from histolearn.io.label_column import (
    could_be_classes,
    is_named_as_label,
    likely_labels,
    one_hot_columns,
)
from histolearn.io.labels import tidy_labels
from histolearn.io.metadata import Join, Metadata, join, join_in_order
from histolearn.io.names import as_names, classes_in, likely_patterns, naming_columns
from histolearn.io.parsed import Table, is_nameless
from histolearn.io.roles import is_distinct


@dataclass
class Samples:
    """What is known of each row besides its bins. `used` gives the job of each column taken."""

    table: Table
    kinds: dict[str, str]
    log: Decisions
    roles: Roles
    used: dict[str, str] = field(default_factory=dict)
    ids: list[str] | None = None
    join: Join | None = None
    labels: np.ndarray | None = None
    groups: np.ndarray | None = None
    # The column of the table that gave the labels, if one did.
    label: str | None = None

    def describe(self, metadata: Metadata | None, declared: str | None = None) -> np.ndarray:
        """Fill in the fields, and return which rows to keep. `declared` is the file's label."""
        labelled = self.roles.get("labelled")
        is_labelled = labelled is None or self.log.pick("labelled", labelled, (True, False))
        self._name(metadata)
        self._group()
        if not is_labelled:
            self._set_label_aside(declared)
            return np.ones(len(self.table), bool)
        return self._with_labels(self._label(declared))

    def fields(self, keep: np.ndarray, bins: Collection[str] = ()) -> dict[str, Any]:
        """Return the names, groups and side columns of the rows kept, as `Dataset` takes them."""
        ids = groups = None
        if self.ids is not None:
            ids = tuple(self.ids if keep.all() else np.array(self.ids, dtype=object)[keep])
            if len(set(ids)) < len(ids):
                repeated = [name for name, count in Counter(ids).items() if count > 1]
                self.log.notes.append(f"Several samples share a name: {listing(repeated, 5)}.")
        if self.groups is not None:
            groups = self._filled(self.groups[keep])
        return {"ids": ids, "groups": groups, "about": self._about(keep, bins)}

    def _about(self, keep: np.ndarray, bins: Collection[str]) -> pd.DataFrame:
        taken = {*bins, *(name for name, job in self.used.items() if job != "the groups")}
        columns = {name: self.table.cells(name) for name in self.kinds if name not in taken}
        if self.join is not None:
            columns |= {name: self.join.cells(name) for name in self._joined_names()}
        if self.labels is not None and "label" in self.log.guesses:
            columns.pop(self.log.guesses["label"].value, None)
        about = pd.DataFrame(
            {name: cells[keep] for name, cells in columns.items()}, range(keep.sum())
        )
        return about

    def _name(self, metadata: Metadata | None) -> None:
        given, label = self.roles.get("ids"), self.roles.get("label")
        taken = {label, self.roles.get("text"), *as_list(self.roles.get("exclude"))}
        taken.update(as_list(self.roles.get("columns")))
        likely = [name for name in naming_columns(self.table, self.kinds) if name not in taken]
        likely = [name for name in likely if not self._may_be_the_text(name)]
        likely = [name for name in likely if name.casefold() not in SURE_LABELS]
        if self.table.turned:
            likely.sort(key=lambda name: name not in self.table.declared)
        if metadata is not None and given is None:
            likely = self._by_matches(likely, metadata)
        if given not in (None, NONE):
            likely = [*likely, self.log.match("ids", given, [*likely, *self.kinds])]
        if likely or given is not None:
            choices = dict.fromkeys([*likely, NONE])
            column = self.log.pick("ids", given, choices, next(iter(choices)))
            if column != NONE:
                self.ids = as_names(self.table.cells(column))
                self.used[column] = "the samples' names"
                if metadata is not None:
                    self.join = join(self.ids, metadata, self.log, column)
        if metadata is not None and self.join is None:
            named = naming_columns(metadata.table, metadata.kinds)
            if named and not is_nameless(named[0]) and given != NONE and self.kinds:
                doubt = (
                    f"the samples have no names by which to find them in {metadata.name}. Add a "
                    "column of names, or use none if both are in the same order."
                )
                raise self.log.ask(doubt, "ids", [NONE])
            self.join = join_in_order(len(self.table), metadata, self.log)
            self.ids = list(self.join.ids) if self.join.key else None

    def _may_be_the_text(self, name: str) -> bool:
        counts = Counter(self.kinds.values())
        if self.kinds[name] == "prose":
            return counts["number"] <= 2
        is_lone = not counts["number"] and not counts["prose"] and counts["name"] == 1
        cells = self.table.cells(name)[self.table.sample]
        return is_lone and any(" " in str(cell).strip() for cell in cells)

    def _by_matches(self, likely: list[str], metadata: Metadata) -> list[str]:
        """Put first the column whose names the metadata knows."""
        shared = [name for name in metadata.keys if name in self.kinds and not is_nameless(name)]
        wordy = [name for name, kind in self.kinds.items() if kind in ("name", "prose")]
        names = list(dict.fromkeys([*likely, *shared, *wordy]))
        counts = {name: metadata.n_known(as_names(self.table.cells(name))) for name in names}
        first = self.table.names[0]
        if (
            not any(counts.values())
            and first in self.kinds
            and is_distinct(self.table.cells(first))
        ):
            # Names may look like amounts, and a few amounts may match names by chance.
            known = metadata.n_known(as_names(self.table.cells(first)))
            if known >= 0.8 * min(len(self.table), len(metadata.table)):
                return [first, *likely]

        def doubt(name: str) -> tuple[bool, bool, int]:
            is_row_number = is_nameless(name) and self.kinds[name] == "serial"
            return (counts[name] == 0, is_row_number, -counts[name])

        return sorted((name for name in names if name in likely or counts[name]), key=doubt)

    def _group(self) -> None:
        columns = {
            name: self.table.cells(name)
            for name, kind in self.kinds.items()
            if kind in ("code", "category", "date", "name") and name not in self.used
        }
        columns |= self._joined_columns()
        likely = [name for name, cells in columns.items() if _could_be_groups(cells)]
        given = self.roles.get("groups")
        if given not in (None, NONE):
            name = self._find("groups", given, likely)
            likely.append(name)
            self.groups = self._take(name, "the groups")
        if likely or given is not None:
            self.log.pick("groups", given, dict.fromkeys([NONE, *likely]), NONE)

    def _filled(self, cells: np.ndarray) -> np.ndarray:
        groups = tidy_labels(np.array(as_names(cells), dtype=object))
        name = self.log.guesses["groups"].value
        if groups.dtype.kind == "U" and (lone := np.flatnonzero(groups == "")).size:
            self.log.notes.append(f"Samples with no {name!r}, each a group alone: {len(lone):,}.")
            groups = groups.astype(object)
            groups[lone] = [f"(no group {i})" for i in range(1, len(lone) + 1)]
            groups = groups.astype(str)
        self.log.notes.append(f"The groups are in {name!r}; there are {len(set(groups)):,}.")
        return groups

    def _label(self, declared: str | None) -> np.ndarray:
        given, pattern = self.roles.get("label"), self.roles.get("label_pattern")
        if pattern not in (None, NONE):
            return classes_in(self._names_for_pattern(given), str(pattern), self.log)
        kinds = self._free_kinds()
        likely, is_clear = ([declared], True) if declared in kinds else ([], False)
        if not likely and (given is None or self.join is not None):
            likely, is_clear = likely_labels(self.table, kinds)
        if self.join is not None:
            likely, is_clear = self._joined_labels(likely)
        marks = []
        if not any(kinds.get(name) != "number" or is_named_as_label(name) for name in likely):
            marks = one_hot_columns(self.table, kinds)
        one_hot = f"{marks[0]} to {marks[-1]}" if marks else None
        others = [*self._joined_names(), *([] if self.join else kinds), *likely]
        choices = tuple(dict.fromkeys([one_hot, *others] if marks else others))
        self.log.guesses["label"] = Guess(None, choices)
        if marks and given in (None, one_hot):
            self.log.guesses["label"] = Guess(one_hot, choices)
            self.log.notes.append(f"The label is whichever of {listing(marks)} holds 1.")
            self.used |= dict.fromkeys(marks, "the label")
            return np.array(marks, dtype=object)[self.table.block(marks).argmax(axis=1)]
        if given is not None:
            name = self._find("label", given, [] if self.join is None else likely)
        elif len(likely) == 1 and is_clear:
            name = str(likely[0])
        elif likely:
            doubt = "several columns could be" if likely[1:] else "no column is clearly"
            of = f" in {self.join.metadata.name}," if self.join else ""
            raise self.log.ask(f"{of} {doubt} the label.".lstrip(), "label", likely)
        else:
            raise self._no_labels()
        self.log.guesses["label"] = Guess(name, choices if name in choices else (*choices, name))
        self._withdraw_from_groups(name)
        if self.join is not None and name in self._joined_names():
            self.log.notes.append(f"The label is the column {name!r} of {self.join.metadata.name}.")
        else:
            self.label = name
            self.log.notes.append(
                f"The label is the {'row' if self.table.turned else 'column'} {name!r}."
            )
        return self._take(name, "the label")

    def _withdraw_from_groups(self, label: str) -> None:
        """No class could be learned if each were one group."""
        if (guess := self.log.guesses.get("groups")) is None:
            return
        choices = tuple(name for name in guess.choices if name != label)
        if guess.value == label:
            doubt = f"{label!r} cannot be both the label and the groups."
            raise self.log.ask(doubt, "groups", [*choices[1:], NONE])
        self.log.guesses["groups"] = Guess(guess.value, choices)
        if len(choices) == 1 and "groups" not in self.roles:
            del self.log.guesses["groups"]

    def _names_for_pattern(self, label: str | int | None) -> list[str]:
        if label is not None:
            name = self._find("label", label, [])
            self.log.pick("label", name, dict.fromkeys([name, *self.kinds]))
            return as_names(self._take(name, "the label"))
        if self.ids is None:
            raise self.log.ask("the samples have no names to hold a class.", "label_pattern", [])
        return self.ids

    def _no_labels(self) -> ValueError:
        seems_turned = self.table.turned and "transpose" not in self.roles
        fault = "the labels are missing: no column holds classes."
        if self.table.turned:
            fault = "the labels are missing: no row holds classes."
        if seems_turned:
            fault = "the samples seem to be in columns, and their labels are missing."
        if self.join is not None:
            fault = f"the labels are missing: no column of {self.join.metadata.name} holds classes."
        elif self.ids and (patterns := likely_patterns(self.ids)):
            self.log.guesses["label_pattern"] = Guess(NONE, (NONE, *patterns))
            hint = f"The class may be a part of each name, such as {self.ids[0]!r}."
            return self.log.ask(f"{fault} {hint}", "label_pattern", patterns)
        return self.log.no_labels(fault)

    def _with_labels(self, cells: np.ndarray) -> np.ndarray:
        """Keep the rows that have a label. A gap in the table's own labels may be a fault."""
        self.labels = tidy_labels(cells)
        if len(cells) >= 10 and (np.bincount(pd.factorize(cells)[0] + 1)[1:] > 1).sum() < 2:
            self.log.notes.append(
                "Fewer than two classes have several samples. Is the label right?"
            )
        keep = self.labels != "" if self.labels.dtype.kind == "U" else np.ones(len(cells), bool)
        if keep.all():
            return keep
        row = int(keep.argmin())
        is_joined = self.join is not None and self.label is None
        if not keep.any():
            raise self.log.error("no sample has a label there. Pick another column as the label.")
        if not is_joined and self.roles.get("empty") != "drop":
            if self.label is None and self.ids:
                fault = f"the pattern finds no class in {self.ids[row]!r}. Change it"
            else:
                place = self.table.cell_place(row, self.label or self.log.guesses["label"].value)
                fault = f"{place} has no label. Add one"
            raise self.log.ask(f"{fault}, or drop such samples.", "empty", ["drop"])
        lost = self.table.take(~keep)
        names = None if self.ids is None else [self.ids[i] for i in np.flatnonzero(~keep)]
        self.log.note_rows("Samples left out, having no label", len(lost), names, lost.place)
        self.labels = np.zeros(len(cells), (kept := tidy_labels(cells[keep])).dtype)
        self.labels[keep] = kept
        return keep

    def _set_label_aside(self, declared: str | None) -> None:
        kinds, given = self._free_kinds(), self.roles.get("label")
        if given is not None and (isinstance(given, int) or given in kinds):
            plain = [self._find("label", given, [])]
        elif declared in kinds:
            plain = [str(declared)]
        else:
            likely, is_clear = likely_labels(self.table, kinds)
            plain = [name for name in likely if is_named_as_label(name) or kinds[name] != "number"]
            plain = plain if is_clear and len(likely) == 1 else []
        wanted = as_list(self.roles.get("columns")) + as_list(self.roles.get("text"))
        for name in plain:
            if name not in wanted:
                self.used[name] = "the label"
                self.log.leave_out(name, "labels, which are not needed")

    def _free_kinds(self) -> dict[str, str]:
        taken = {*self.used, *as_list(self.roles.get("exclude")), self.roles.get("text")}
        return {name: kind for name, kind in self.kinds.items() if name not in taken}

    def _joined_names(self) -> list[str]:
        if self.join is None:
            return []
        return [name for name in self.join.metadata.table.names if name != self.join.key]

    def _joined_columns(self) -> dict[str, np.ndarray]:
        """Return the metadata's columns that are no measurements, for the samples that it knows."""
        if self.join is None:
            return {}
        table = self.join.metadata.table
        whole = [name for name in self._joined_names() if not (table.numbers(name) % 1 > 0).any()]
        return {name: self.join.cells(name)[self.join.matched] for name in whole}

    def _joined_labels(self, own: list[str]) -> tuple[list[str], bool]:
        groups = self.log.guesses["groups"].value if self.groups is not None else None
        columns = self._joined_columns()
        likely = [name for name in columns if name != groups and could_be_classes(columns[name])]
        sure = [name for name in likely if name.casefold() in SURE_LABELS]
        likely.sort(key=lambda name: (not is_named_as_label(name), len(set(columns[name])) > 10))
        own = [name for name in own if could_be_classes(self.table.cells(name))]
        own = [name for name in own if self.kinds[name] != "number" or (groups and not likely)]
        return (sure if len(sure) == 1 else list(dict.fromkeys(likely + own))), True

    def _find(self, option: str, given: object, likely: list[str]) -> str:
        """Find a column in the metadata or the table, or else offer the likely ones."""
        own = self.table.names if self.join is None else self.join.metadata.table.names
        if isinstance(given, int) and -len(own) <= given < len(own):
            return own[given]
        names = list(dict.fromkeys([*self._joined_names(), *self.kinds]))
        if self.join is not None and self.join.key:
            names.append(self.join.key)
        alike = [name for name in names if name.casefold() == str(given).strip().casefold()]
        if given in names or len(set(alike)) == 1:
            return str(given) if given in names else alike[0]
        if option == "label" and not likely:
            likely = likely_labels(self.table, self._free_kinds())[0]
            if not likely and self.table.turned:
                raise self._no_labels()
        raise self.log.ask(f"{option} cannot be {given!r}.", option, likely or names)

    def _take(self, name: str, job: str) -> np.ndarray:
        if name in self.kinds:
            self.used.setdefault(name, job)
        if self.join is None or (name in self.kinds and name not in self._joined_names()):
            return self.table.cells(name)
        self.join.check_repeats(name, self.log)
        return self.join.cells(name)


def _could_be_groups(cells: np.ndarray) -> bool:
    codes, distinct = pd.factorize(cells)
    return bool(3 <= len(distinct) < (codes >= 0).sum())
