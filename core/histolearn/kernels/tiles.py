"""All-pairs distances and neighbour search, in tiles of 16 × 16 samples.

Samples are packed into panels, ``panels[p, bin, lane]``, so that one vector holds one bin of 16
samples. The innermost loops are explicit LLVM vectors: every pair goes through the same
operations in the same order wherever it sits, so duplicates tie exactly, d(x, y) = d(y, x) to
the last bit, and nothing depends on the number of threads.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe import numbers

from histolearn.kernels.ranking import merge_sorted
from histolearn.kernels.runtime import aligned, intrinsic, kernel, run_shares, thread_count

CHI2, SQUARED_EUCLIDEAN, L1, CHEBYSHEV = range(4)
# χ² = 1 − 2 Σ 1 / (1/x + 1/y) for histograms, with four bins to a division.
RECIPROCAL_CHI2 = 4

_LANES = 16
_BIN_BLOCK = 128  # two panels of this many bins stay in the first-level cache
_SMALLEST_BIN = 1e-9  # a product of four reciprocals must fit float32
_FEW_BINS = 12
_NO_NEIGHBOR = 0x7F800000FFFFFFFF  # the key of distance infinity and row −1
_NORMAL = 1 << 52  # added to keys, so that none reads as a subnormal double
_I32 = ir.IntType(32)
_lowest_bit: Any = numbers.trailing_zeros


class _Vectors:
    """Emits loads, stores and broadcasts of 16 lanes, at flat offsets into C-ordered arrays."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder = builder
        self.args = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.intp)
            for kind, value in zip(signature.args, args, strict=True)
        ]

    def at(self, pointer: Any, index: Any, stride: int = 1) -> Any:
        index = ir.IntType(64)(index) if isinstance(index, int) else index
        return self.builder.gep(pointer, [self.builder.mul(index, index.type(stride))])

    def _wide(self, pointer: Any) -> Any:
        return self.builder.bitcast(
            pointer, ir.VectorType(pointer.type.pointee, _LANES).as_pointer()
        )

    def load(self, pointer: Any) -> Any:
        return self.builder.load(self._wide(pointer), align=4)

    def store(self, value: Any, pointer: Any) -> None:
        self.builder.store(value, self._wide(pointer), align=4)

    def broadcast(self, pointer: Any) -> Any:
        empty = ir.VectorType(pointer.type.pointee, _LANES)(ir.Undefined)
        first = self.builder.insert_element(empty, self.builder.load(pointer), _I32(0))
        return self.builder.shuffle_vector(first, empty, ir.VectorType(_I32, _LANES)(None))


def _emit_four_bins(b: Any, kind: int, total: Any, xs: list[Any], ys: list[Any]) -> Any:
    """Emit the update of a running `total` by four bins."""

    def constant(value: float) -> Any:
        return total.type([value] * _LANES)

    def larger(x: Any, y: Any) -> Any:
        return b.select(b.fcmp_ordered(">", x, y), x, y)

    if kind == RECIPROCAL_CHI2:
        s, t, *rest = (b.fadd(x, y) for x, y in zip(xs, ys, strict=True))
        above, below, fused = b.fadd(s, t), b.fmul(s, t), ("contract",)
        for u in rest:  # above / below + 1 / u, as one fraction
            above = b.fadd(b.fmul(above, u, flags=fused), below, flags=fused)
            below = b.fmul(below, u)
        return b.fadd(total, b.fdiv(above, below))
    terms = []
    for x, y in zip(xs, ys, strict=True):
        gap = b.fsub(x, y)
        if kind == CHI2:
            tiny = 1e-37 if isinstance(total.type.element, ir.FloatType) else 1e-307
            terms.append(b.fmul(gap, b.fdiv(gap, larger(b.fadd(x, y), constant(tiny)))))
        elif kind == SQUARED_EUCLIDEAN:
            terms.append(b.fmul(gap, gap))
        else:
            terms.append(larger(gap, b.fsub(y, x)))
    join = larger if kind == CHEBYSHEV else b.fadd
    return join(total, join(join(*terms[:2]), join(*terms[2:])))


@intrinsic
def _sum_bins(_: Any, left: Any, right: Any, lane: Any, quads: Any, kind: Any, out: Any) -> Any:
    """Write the sums from one `lane` of `left` to all lanes of `right` into a row of `out`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        v = _Vectors(context, builder, signature, args)
        left, right, lane, quads, kind, out = v.args
        total = cgutils.alloca_once(builder, ir.VectorType(out.type.pointee, _LANES))
        builder.store(total.type.pointee(None), total)
        for case in range(RECIPROCAL_CHI2 + 1):
            with (
                builder.if_then(builder.icmp_signed("==", kind, kind.type(case))),
                cgutils.for_range(builder, quads) as loop,
            ):
                x = v.at(v.at(left, lane), loop.index, 4 * _LANES)
                y = v.at(right, loop.index, 4 * _LANES)
                xs = [v.broadcast(v.at(x, p, _LANES)) for p in range(4)]
                ys = [v.load(v.at(y, p, _LANES)) for p in range(4)]
                builder.store(_emit_four_bins(builder, case, builder.load(total), xs, ys), total)
        v.store(builder.load(total), v.at(out, lane, _LANES))

    return types.void(left, right, lane, quads, kind, out), emit


@intrinsic
def _candidates(_: Any, tile: Any, row: Any, codes: Any, limits: Any, i: Any, j: Any) -> Any:
    """Return bit masks of the samples j … j + 15 that may enter i's lists, and i theirs.

    `limits` holds the distances to beat: for hits in its first row, for misses in its second.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        v = _Vectors(context, builder, signature, args)
        tile, row, codes, hit_limits, i, j = v.args
        shape = context.make_array(signature.args[3])(context, builder, args[3]).shape
        miss_limits = v.at(hit_limits, builder.extract_value(shape, 1))
        distances = v.load(v.at(tile, row, _LANES))
        same = builder.icmp_signed("==", v.broadcast(v.at(codes, i)), v.load(v.at(codes, j)))
        masks = []
        for read, at in (v.broadcast, i), (v.load, j):
            limit = builder.select(same, read(v.at(hit_limits, at)), read(v.at(miss_limits, at)))
            bits = builder.bitcast(builder.fcmp_ordered("<=", distances, limit), ir.IntType(_LANES))
            masks.append(builder.zext(bits, ir.IntType(64)))
        return context.make_tuple(builder, signature.return_type, masks)

    return types.UniTuple(types.int64, 2)(tile, row, codes, limits, i, j), emit


@intrinsic
def _insert(_: Any, keys: Any, start: Any, quads: Any, key: Any) -> Any:
    """Insert a key into the sorted list of `quads` × 4 at a flat offset; the largest drops out.

    It has no branch, as where the key lands is unpredictable. Keys are compared as the positive
    doubles with the same bits, for which there are vector minima.
    """

    def emit(context: Any, b: Any, signature: Any, args: Any) -> None:
        v = _Vectors(context, b, signature, args)
        keys, start, quads, key = v.args
        vector, order = ir.VectorType(ir.DoubleType(), 4), ir.VectorType(_I32, 4)
        key = b.insert_element(vector(None), b.bitcast(key, vector.element), _I32(0))
        key = b.shuffle_vector(key, key, order(None))
        earlier = cgutils.alloca_once_value(b, vector(None))
        with cgutils.for_range(b, quads) as loop:
            place = b.bitcast(v.at(v.at(keys, start), loop.index, 4), vector.as_pointer())
            held = b.load(place, align=8)
            before = b.shuffle_vector(b.load(earlier), held, order([3, 4, 5, 6]))
            moved = b.select(b.fcmp_ordered(">", before, key), before, key)
            b.store(b.select(b.fcmp_ordered("<", moved, held), moved, held), place, align=8)
            b.store(held, earlier)

    return types.void(keys, start, quads, key), emit


@intrinsic
def _turn(_: Any, rows: Any, stride: Any, first: Any, panel: Any) -> Any:
    """Copy the bins first … first + 3 of 16 rows into a panel."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        v = _Vectors(context, builder, signature, args)
        rows, stride, first, panel = v.args
        quad = ir.VectorType(rows.type.pointee, 4).as_pointer()

        def pick(x: Any, y: Any, places: Any) -> Any:
            return builder.shuffle_vector(x, y, ir.VectorType(_I32, len(places))(list(places)))

        for lane in range(0, _LANES, 4):
            a, b, c, d = (
                builder.load(builder.bitcast(v.at(v.at(rows, first), stride, i), quad), align=4)
                for i in range(lane, lane + 4)
            )
            for p in 0, 2:
                upper, lower = (pick(x, y, (p, p + 4, p + 1, p + 5)) for x, y in ((a, b), (c, d)))
                for q, places in enumerate(((0, 1, 4, 5), (2, 3, 6, 7))):
                    place = v.at(v.at(panel, first, _LANES), (p + q) * _LANES + lane)
                    builder.store(pick(upper, lower, places), builder.bitcast(place, quad), align=4)

    return types.void(rows, stride, first, panel), emit


@kernel
def _pack(rows: Any, reciprocal: bool, panels: Any, share: int, shares: int) -> None:
    one, floor, bins = np.float32(1), np.float32(_SMALLEST_BIN), rows.shape[1]
    for a in range(len(panels) * share // shares, len(panels) * (share + 1) // shares):
        panel, members = panels[a], rows[a * _LANES : (a + 1) * _LANES]
        whole = bins // 4 * 4 if len(members) == _LANES else 0
        for p in range(0, whole, 4):
            _turn(members, bins, p, panel)
        panel[whole:] = 0
        for p in range(whole, bins):
            for lane in range(len(members)):
                panel[p, lane] = members[lane, p]
        if reciprocal:
            flat = panel.ravel()
            for p in range(flat.size):
                flat[p] = one / max(flat[p], floor)


def pack(rows: np.ndarray, kind: int, n_jobs: int | None = 1) -> np.ndarray:
    """Lay rows out as panels, padded with empty samples and bins and aligned to cache lines."""
    panels = aligned((-(-len(rows) // _LANES), -(-rows.shape[1] // 4) * 4, _LANES), rows.dtype)
    rows, threads = np.require(rows, requirements=["C", "W"]), thread_count(n_jobs, 4 * rows.size)
    run_shares(_pack, threads, rows, kind == RECIPROCAL_CHI2, panels)
    return panels


def reciprocal_error(bins: int) -> float:
    """Bound the absolute error of the reciprocal form: rounding, and the floor on each bin."""
    return 4e-6 + 2 * _SMALLEST_BIN * bins


def search_kind(histograms: np.ndarray) -> int:
    """Choose the form of χ² for a search. Few bins give distances too small for reciprocals."""
    quick = histograms.shape[1] > _FEW_BINS and histograms.dtype == np.float32
    return RECIPROCAL_CHI2 if quick else CHI2


@kernel
def _fill_tile(left: Any, right: Any, kind: int, part: Any, tile: Any) -> None:
    bins = left.shape[0]
    for start in range(0, bins, _BIN_BLOCK):
        quads = min(_BIN_BLOCK, bins - start) // 4
        x, y = left[start:], right[start:]
        out = part if start else tile
        for lane in range(_LANES):
            _sum_bins(x, y, lane, quads, kind, out)
        if start and kind == CHEBYSHEV:
            for p in range(_LANES * _LANES):
                tile[p] = max(tile[p], part[p])
        elif start:
            for p in range(_LANES * _LANES):
                tile[p] += part[p]
    if kind == RECIPROCAL_CHI2:
        for p in range(_LANES * _LANES):
            tile[p] = abs(np.float32(1) - np.float32(2) * tile[p])
    elif kind == CHI2:
        for p in range(_LANES * _LANES):
            tile[p] *= np.float32(0.5)


@kernel
def _cross(
    left: Any, right: Any, kind: int, mirror: bool, out: Any, share: int, shares: int
) -> None:
    tile, part = np.empty(_LANES * _LANES, out.dtype), np.empty(_LANES * _LANES, out.dtype)
    for a in range(share, len(left), shares):
        for b in range(a if mirror else 0, len(right)):
            _fill_tile(left[a], right[b], kind, part, tile)
            block = out[a * _LANES : (a + 1) * _LANES, b * _LANES : (b + 1) * _LANES]
            for i in range(block.shape[0]):
                for j in range(block.shape[1]):
                    block[i, j] = tile[i * _LANES + j]
            if mirror:
                for j in range(block.shape[1]):
                    for i in range(block.shape[0]):
                        out[b * _LANES + j, a * _LANES + i] = tile[i * _LANES + j]


def cross(
    left: np.ndarray, right: np.ndarray, shape: tuple[int, int], kind: int, n_jobs: int | None
) -> np.ndarray:
    """Return the distances between two sets of panels; symmetry is used if they are one object."""
    out = np.empty(shape, left.dtype)
    threads = thread_count(n_jobs, out.size * left.shape[1])
    run_shares(_cross, threads, left, right, kind, left is right, out)
    return out


@kernel
def _search(
    panels: Any, codes: Any, kind: int, queries: int, n: int, k: int, share: int, shares: int
) -> Any:
    # A key is a distance's bits above a row number, so ties go to the lower row.
    quads, rows = (k + 3) // 4, len(codes)
    keys = np.full(2 * rows * 4 * quads, _NO_NEIGHBOR + _NORMAL, np.int64)
    limits = np.full((2, rows), np.inf, np.float32)
    tile, part = np.empty(_LANES * _LANES, np.float32), np.empty(_LANES * _LANES, np.float32)
    tile_bits, limit_bits = tile.view(np.int32), limits.view(np.int32).ravel()

    def insert(row: int, other: int, cell: int) -> None:
        at = row + rows * (codes[np.uint64(row)] != codes[np.uint64(other)])
        key = ((np.int64(tile_bits[np.uint64(cell)]) << 32) | other) + _NORMAL
        _insert(keys, at * 4 * quads, quads, key)
        limit_bits[np.uint64(at)] = (keys[np.uint64(at * 4 * quads + k - 1)] - _NORMAL) >> 32

    gallery = (n + _LANES - 1) // _LANES
    for a in range((gallery if queries else 0) + share, len(panels), shares):
        for b in range(0 if queries else a, gallery):
            _fill_tile(panels[a], panels[b], kind, part, tile)
            first = b * _LANES
            real = (1 << min(_LANES, n - first)) - 1
            # Four rows' masks share a word, as each loop's end is a mispredicted branch.
            for top in range(0, _LANES, 4):
                mine = theirs = 0
                for lane in range(top, top + 4):
                    allowed = real & -(2 << lane) if a == b else real
                    masks = _candidates(tile, lane, codes, limits, a * _LANES + lane, first)
                    mine |= (masks[0] & allowed) << (lane - top) * _LANES
                    theirs |= (masks[1] & allowed) << (lane - top) * _LANES
                while mine:
                    cell = top * _LANES + _lowest_bit(mine)
                    mine &= mine - 1
                    insert(a * _LANES + cell // _LANES, first + cell % _LANES, cell)
                while theirs and not queries:
                    cell = top * _LANES + _lowest_bit(theirs)
                    theirs &= theirs - 1
                    insert(first + cell % _LANES, a * _LANES + cell // _LANES, cell)
    return keys.reshape(2, rows, 4 * quads)[:, :, :k] - _NORMAL


def search(
    gallery: np.ndarray,
    k: int,
    n_jobs: int | None,
    codes: np.ndarray | None = None,
    queries: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Find the k nearest hits and misses under χ², in O(N k) memory for each thread.

    Without `queries`, each row of the gallery is searched for among the others. Without
    `codes`, all rows are hits. Returns row numbers (−1 where there are too few) and approximate
    distances, each of shape (2, rows, k): hits, then misses.
    """
    gallery = gallery.astype(np.float32, copy=False)
    kind = search_kind(gallery)
    panels = pack(gallery, kind, n_jobs)
    n, asked, rows = len(gallery), 0, slice(len(gallery))
    if queries is not None:
        asked = len(queries)
        rows = slice(len(panels) * _LANES, len(panels) * _LANES + asked)
        panels = np.concatenate([panels, pack(queries.astype(np.float32, copy=False), kind)])
    padded = np.zeros(len(panels) * _LANES, np.int32)
    if codes is not None:
        padded[:n] = codes
    threads = thread_count(n_jobs, (asked or n / 2) * n * (gallery.shape[1] + 8) / 4)
    found = run_shares(_search, threads, panels, padded, kind, asked, n, k)
    keys = found[0] if threads == 1 else merge_sorted(np.stack(found))
    keys = keys[:, rows]
    return keys.astype(np.int32), (keys >> 32).astype(np.int32).view(np.float32)
