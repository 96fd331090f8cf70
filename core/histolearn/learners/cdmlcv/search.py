"""The search behind `CDMLCV`: successive halving, then the blend, then the final members."""

from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from histolearn.learners.cdml import usual_neighbors
from histolearn.learners.cdmlcv.folds import Fold, Validation, make_folds, sample_rows, score
from histolearn.learners.cdmlcv.members import (
    Candidate,
    Member,
    by_size,
    mass_for_blend,
    raised,
    room_for_members,
    train_member,
)
from histolearn.learners.cdmlcv.vocabulary import Vocabulary, is_wide

USUAL_RANK = 32
_ROUNDS = 3
_CLEAR_SIGNAL = 3  # standard errors, as the best of many candidates is judged
_MEMBERS, _WIDE_MEMBERS = 10, 5
_MOST_MEMBER_ROWS = 8000
_WORK_A_STEP = 3 * 10**8  # in pairs of rows; a non-zero count costs about five
_OTHER_BLENDS = (0.0, 0.15, 0.5, 0.8, 0.9)


@dataclass(frozen=True)
class Validated:
    """A model that was validated. `blend` is plain χ²'s share of the mean distance."""

    candidate: Candidate
    iterations: int
    blend: float
    score: Validation
    plain_mass: float = 1.0
    members: tuple[Member, ...] = ()

    @property
    def params(self) -> dict[str, Any]:
        return asdict(self.candidate) | {"blend": self.blend, "iterations": self.iterations}


def candidates(usual: Candidate, d: int, choose_rank: bool) -> list[Candidate]:
    """Return the usual candidate, and departures from it."""
    r, beta = usual.n_components, usual.beta
    low, high = (max(min(2, d), r // 2), min(d, 2 * r)) if choose_rank else (r, r)
    changes: list[dict[str, Any]] = [
        {},
        {"n_components": low, "beta": beta / 2, "lam": 0.2, "power": 0.5},
        {"mu": 0.7, "beta": 2 * beta, "power": 1.0},
        {"mu": 0.9, "beta": 4 * beta, "power": 0.5},
        {"mu": 0.9, "beta": 4 * beta, "power": 1.0},
        {"n_components": high, "mu": 0.9, "beta": 12 * beta},
    ]
    return [replace(usual, **change) for change in changes]


class Runner:
    """A candidate in training on every fold. It goes on from where it was stopped."""

    def __init__(
        self, candidate: Candidate, folds: list[Fold], length: int, seed: int, n_jobs: int | None
    ) -> None:
        self.candidate, self._folds, self._done = candidate, folds, -1
        self._runs = [
            train_member(
                f.training_rows(candidate.power), f.codes, candidate, length, seed + i, n_jobs
            )
            for i, f in enumerate(folds)
        ]
        self.members: list[Member] = []
        self._distances: list[np.ndarray] = []

    def advance(self, iteration: int) -> "Runner":
        if iteration > self._done:
            self.members = [
                Member(deque(islice(run, iteration - self._done), 1)[0].W, fold.vocabulary)
                for run, fold in zip(self._runs, self._folds, strict=True)
            ]
            self._done, self._distances = iteration, []
        return self

    def distances(self) -> list[np.ndarray]:
        if not self._distances:
            pairs = zip(self._folds, self.members, strict=True)
            self._distances = [fold.learned(W, self.candidate.power) for fold, (W, _) in pairs]
        return self._distances


class Search:
    """Iterating over it runs it, and yields the best model so far. `log` lists evaluations."""

    def __init__(
        self,
        X: sparse.csr_array,
        codes: np.ndarray,
        rank: int | None,
        max_iter: int,
        rng: np.random.Generator,
        n_jobs: int | None,
        groups: np.ndarray | None = None,
    ) -> None:
        self._X, self._codes, self._max_iter = X, codes, max_iter
        self.rng, self._n_jobs = rng, n_jobs
        self.folds = make_folds(X, codes, rng, n_jobs, groups)
        d, k = X.shape[1], usual_neighbors(codes)
        usual = Candidate(rank or min(d, USUAL_RANK), k, beta=round(by_size(len(codes), 25, 50), 0))
        self._candidates = candidates(usual, d, rank is None)
        self._usual_blend = round(by_size(len(codes), 0.65, 0.3), 2)
        # A fold's map learns from fewer rows than the final one; on a small set that tells.
        self._head_start = by_size(len(codes), 0.12, 0)
        self.log: list[dict[str, Any]] = []
        #: The error of another method. Maps that stay well above it are only trained briefly.
        self.rival_error: float | None = None

    def sample(self, most: int) -> np.ndarray:
        """About that many of the rows, or all."""
        return sample_rows(self._codes, most, self.rng)

    def __iter__(self) -> Iterator[Validated]:
        for choice in self._choices():
            self.choice = choice
            yield choice

    def _choices(self) -> Iterator[Validated]:
        best = plain = self._plain(1.0)
        yield best
        if not self._max_iter or len(self._codes) < 3 or plain.score.error == 0:
            return
        best = plain = _prefer(plain, self._plain(0.5))

        short = -(-self._max_iter // 2)
        runners = [self._runner(candidate, short) for candidate in self._candidates]
        for round_, iteration in enumerate(_stages(short, _ROUNDS), 1):
            results = []
            for runner in runners:
                results.append(self._judge(round_, [runner.advance(iteration)], iteration))
                best = self._or_plain(min(best, results[-1], key=_loss), plain)
                yield best
            ranking = np.argsort([_loss(result) for result in results], kind="stable")
            runners = [runners[i] for i in ranking[: -(-len(runners) // 2)]]
            if self._is_outdone(results[ranking[0]]):
                yield self._or_plain(
                    self._judge(_ROUNDS, [runners[0].advance(short)], short), plain
                )
                return

        longer = self._runner(runners[0].candidate, self._max_iter)
        for iteration in _stages(self._max_iter, 2 * _ROUNDS):
            longer.advance(iteration)
            yield best
        longer_result = self._judge(_ROUNDS + 1, [longer], self._max_iter)
        iterations = _prefer(results[ranking[0]], longer_result).iterations

        team = [runners[0], longer]
        usual, *others = (
            self._judge(_ROUNDS + 2, team, iterations, blend)
            for blend in (self._usual_blend, *_OTHER_BLENDS)
        )
        best = self._or_plain(_prefer(usual, min(others, key=_loss)), plain)
        yield best
        if best.members:
            yield from self._refit(best)

    def _is_outdone(self, learned: Validated) -> bool:
        if self.rival_error is None:
            return False
        error, n = learned.score.error, len(learned.score.losses)
        return bool(error - self.rival_error > _CLEAR_SIGNAL * np.sqrt(error * (100 - error) / n))

    def _or_plain(self, learned: Validated, plain: Validated) -> Validated:
        wins = plain.score.error > 0 and learned.score.beats(plain.score, self._head_start)
        # Maps gather their training rows by class even under random labels, so they need a signal.
        return learned if wins and learned.score.above_chance > _CLEAR_SIGNAL else plain

    def _seed(self) -> int:
        return int(self.rng.integers(2**31))

    def _runner(self, candidate: Candidate, length: int) -> Runner:
        return Runner(candidate, self.folds, length, self._seed(), self._n_jobs)

    def _record(self, round_: int, choice: Validated) -> Validated:
        entry = {"round": round_, **choice.params, "error": choice.score.error}
        entry["loss"] = choice.score.loss
        del entry["n_neighbors"]
        self.log.append(entry)
        return choice

    def _plain(self, power: float) -> Validated:
        candidate = replace(self._candidates[0], n_components=self._X.shape[1], power=power)
        found = score(self.folds, [fold.plain(power) for fold in self.folds])
        return self._record(0, Validated(candidate, 0, 1.0, found))

    def _judge(
        self, round_: int, team: list[Runner], iteration: int, blend: float | None = None
    ) -> Validated:
        blend = self._usual_blend if blend is None else blend
        candidate = team[0].candidate
        each = [runner.distances() for runner in team]
        learned = [np.mean(matrices, axis=0) for matrices in zip(*each, strict=True)]
        plain = [fold.plain(candidate.power) for fold in self.folds]
        own, other = (sum(float(m.mean()) for m in part) for part in (learned, plain))
        mass = mass_for_blend(blend, own, other)
        mixed = [(1 - mass) * a + mass * b for a, b in zip(learned, plain, strict=True)]
        members = tuple(member for runner in team for member in runner.members)
        found = score(self.folds, mixed)
        return self._record(round_, Validated(candidate, iteration, blend, found, mass, members))

    def _refit(self, best: Validated) -> Iterator[Validated]:
        """Put members that are trained on all rows in the place of the folds' members."""
        vocabulary, members = Vocabulary(self._X, self._codes), []
        X = vocabulary.pooled(raised(self._X, best.candidate.power))
        count = _WIDE_MEMBERS if is_wide(self._X.shape[1]) else _MEMBERS
        count = min(count, room_for_members(self._X.shape[1], best.candidate.n_components))
        for _ in range(count):
            rows = self.sample(_MOST_MEMBER_ROWS)
            run = train_member(
                X[rows],
                self._codes[rows],
                best.candidate,
                best.iterations,
                self._seed(),
                self._n_jobs,
            )
            pause = max(1, _WORK_A_STEP // (len(rows) * (len(rows) + 5 * X.nnz // X.shape[0])))
            for iteration, point in enumerate(run):
                if iteration == best.iterations:
                    members.append(Member(point.W, vocabulary))
                elif (iteration + 1) % pause == 0:
                    yield best
            best = replace(best, members=(*members, *best.members[len(members) : count]))
            yield best


def _stages(length: int, count: int) -> list[int]:
    return [-(-length * stage // count) for stage in range(1, count + 1)]


def _prefer(usual: Validated, other: Validated) -> Validated:
    """Validation is noisy, so the usual choice stands unless the other clearly beats it."""
    return other if other.score.beats(usual.score) else usual


def _loss(choice: Validated) -> float:
    return choice.score.loss
