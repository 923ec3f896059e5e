import numpy as np

from fuzzybench.classifiers.measures.fast_math import fast_arctan, fast_cbrt


def test_fast_cbrt_and_arctan_match_numpy():
    rng = np.random.default_rng(0)
    values = np.r_[0, 1, 10 ** rng.uniform(-290, 308, 5000), rng.uniform(0, 9, 5000)]
    roots = list(map(fast_cbrt, values))
    angles = list(map(fast_arctan, values))
    np.testing.assert_allclose(roots, np.cbrt(values), rtol=1e-14)
    np.testing.assert_allclose(angles, np.arctan(values), rtol=0, atol=1e-14)
