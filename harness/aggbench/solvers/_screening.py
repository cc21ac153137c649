"""Lower bounds on the log loss of each candidate of forward selection, from 16-bit probabilities.

A step's time goes into reading the table. These bounds read a quarter of the bytes, and leave only
the few closest candidates to be scored in full precision, so the picks are the same.
"""

import numpy as np
from numpy.typing import NDArray

from aggbench.arrays import Floats
from aggbench.numerics.compiled import BLOCK
from aggbench.numerics.jit import inner, leaf, spliced
from aggbench.solvers.held import Held, risk

_LEVELS = 65534
# Four roundings to single precision in each factor.
_ROUNDING = 2.5e-7


@inner
def quantise(held: Held, codes: NDArray[np.uint16]) -> Floats:
    """Write each probability as a count of its row's unit, rounded up; the units."""
    units, inverse = np.zeros(len(held.shares)), np.empty(BLOCK)
    for start in range(0, len(units), BLOCK):
        unit = units[start : start + BLOCK]
        for j in range(len(codes)):
            column = held.columns[j, start:]
            for i in range(len(unit)):
                unit[i] = max(unit[i], column[i])
        for i in range(len(unit)):
            unit[i] = max(unit[i], 1e-290) / _LEVELS
            inverse[i] = 1 / unit[i]
        for j in range(len(codes)):
            column, coded = held.columns[j, start:], codes[j, start:]
            for i in range(len(unit)):
                coded[i] = np.int32(column[i] * inverse[i]) + 1
    return units


@spliced
def bound_risks(
    held: Held, codes: NDArray[np.uint16], units: Floats, summed: Floats, step: int, out: Floats
) -> None:
    """out_j <= the risk of (summed + f_j) / step; minus infinity where nothing is proved."""
    room = np.empty(len(summed) + 16, np.float32)
    # Loads that straddle cache lines would cost twice as much.
    gains = room[-np.intp(room.ctypes.data) // 4 % 16 :][: len(summed)]
    for i in range(len(gains)):
        gains[i] = (1 - 1 / step) * units[i] / summed[i]
    out.fill(risk(held, summed, 1 / (step - 1), summed, 0.0) - _ROUNDING)
    _take_logs(held, codes, gains, step, out)


@leaf
def _take_logs(
    held: Held, codes: NDArray[np.uint16], gains: NDArray[np.float32], step: int, out: Floats
) -> None:
    """out_j -= the mean of log(1 - 1/step + gains_i codes_ji)."""
    # Each factor is a candidate's probability over the current average's, so at least 1 - 1/step,
    # and no product within a block can underflow.
    block, kept, last = min(64 * (step - 1), 8192), np.float32(1 - 1 / step), len(out) - 1
    for turn in range(0, last + 1, 4):
        # To and fro, so that a step starts on the members that are still in the cache. Four at a
        # time keep more reads from memory in flight.
        j, start = turn if step % 2 else last // 4 * 4 - turn, 0
        for end in held.run_ends:
            while start < end:
                gain = gains[start : min(start + block, end)]
                a, b = codes[j, start:], codes[min(j + 1, last), start:]
                c, d = codes[min(j + 2, last), start:], codes[min(j + 3, last), start:]
                pa = pb = pc = pd = np.float32(1)
                for i in range(len(gain)):
                    pa *= kept + gain[i] * np.float32(a[i])
                    pb *= kept + gain[i] * np.float32(b[i])
                    pc *= kept + gain[i] * np.float32(c[i])
                    pd *= kept + gain[i] * np.float32(d[i])
                for k in range(min(4, last + 1 - j)):
                    out[j + k] -= held.shares[start] * np.log(np.float64((pa, pb, pc, pd)[k]))
                start += len(gain)
    for j in range(len(out)):
        if np.isnan(out[j]):
            out[j] = -np.inf
