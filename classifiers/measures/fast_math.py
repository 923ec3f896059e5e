"""Vectorisable cube roots and arctangents, accurate to 1e-14, far below the tie tolerance.

The C library's versions do not vectorise, and would take longer than the distances themselves.
"""

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from fuzzybench.classifiers.core.jit import compiled

# A float's upper 32 bits approximate its logarithm, so this minus a third of them gives x^(−1/3).
_INVERSE_ROOT_BITS = 0x553EF0FF
# arctan(t) / t as a polynomial in t², for |t| ≤ 1, highest power first.
_ARCTAN_COEFFICIENTS = np.array(
    Chebyshev.interpolate(lambda square: np.arctan(square**0.5) / square**0.5, 18, (0, 1))
    .convert(kind=Polynomial)
    .coef[::-1]
)


@compiled(forceinline=True, fastmath={"contract", "nnan", "nsz"})
def fast_cbrt(value: float) -> float:
    """Return the cube root of a non-negative value. Refining its inverse needs no division."""
    clamped = max(value, 1e-300)
    upper_bits = np.uint32(np.float64(clamped).view(np.int64) >> 32)
    inverse = np.int64((_INVERSE_ROOT_BITS - upper_bits // 3) << 32).view(np.float64)
    for _ in range(2):
        # The Taylor series of (1 − residual)^(−1/3).
        residual = 1 - (clamped * inverse) * (inverse * inverse)
        inverse += inverse * residual * (1 / 3 + residual * (2 / 9 + residual * (14 / 81)))
    return value * (inverse * inverse)


@compiled(forceinline=True, fastmath={"contract"}, error_model="numpy")
def fast_arctan(value: float) -> float:
    """Return the arctangent of a non-negative x, as π/4 + arctan((x − 1) / (x + 1))."""
    t = (value - 1) / (value + 1)
    series = 0.0
    for index in range(len(_ARCTAN_COEFFICIENTS)):
        series = series * (t * t) + _ARCTAN_COEFFICIENTS[index]
    return np.pi / 4 + t * series
