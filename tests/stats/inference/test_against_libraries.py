"""The tests agree with other libraries, and with their definitions."""

from collections import Counter
from itertools import combinations, product

import baycomp
import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from scipy import stats as scipy_stats

from fuzzybench import stats


def generate_tied_scores(n_tables=25):
    """Yield tables of integers, so that the other libraries detect the ties too."""
    rng = np.random.default_rng(0)
    for _ in range(n_tables):
        n = rng.choice([5, 8, 15, 30, 60])
        k = rng.integers(3, 7)
        yield pd.DataFrame(rng.integers(0, 8, (n, k)) + rng.integers(0, 3, k), dtype=float)


def test_friedman_matches_scipy_and_anova_on_ranks():
    for scores in generate_tied_scores():
        n, k = scores.shape
        result = stats.friedman(scores / 10 + 0.1)
        assert result[:2] == pytest.approx(tuple(scipy_stats.friedmanchisquare(*scores.T.values)))
        # Iman and Davenport's F is the two-way analysis of variance on the ranks.
        ranks = scores.rank(axis=1)
        between = n * ((ranks.mean() - (k + 1) / 2) ** 2).sum()
        within = ((ranks - ranks.mean()) ** 2).sum().sum()
        assert result.iman_davenport == pytest.approx(between * (n - 1) / within)


def test_nemenyi_matches_scikit_posthocs():
    for scores in generate_tied_scores():
        assert np.allclose(stats.nemenyi(scores), scikit_posthocs.posthoc_nemenyi_friedman(scores))


def test_critical_distance_matches_demsar_table():
    for k, alpha, q in [(2, 0.05, 1.960), (5, 0.05, 2.728), (10, 0.05, 3.164), (6, 0.1, 2.589)]:
        standard_error = np.sqrt(k * (k + 1) / (6 * 14))
        assert stats.critical_distance(k, 14, alpha) / standard_error == pytest.approx(q, abs=1e-3)


def test_holm_against_control_matches_scikit_posthocs():
    for scores in generate_tied_scores():
        raw = scikit_posthocs.posthoc_siegel_friedman(scores)[0].drop(0)
        sorted_raw = np.sort(raw)
        expected = [
            min(1, max((len(raw) - index) * q for index, q in enumerate(sorted_raw) if q <= p))
            for p in raw
        ]
        assert np.allclose(stats.holm_against_control(scores, 0), expected)


def compute_exact_wilcoxon(differences):
    """Return the statistic and the p-value from integer counts of every rank sum."""
    differences = differences[differences != 0]
    ranks = scipy_stats.rankdata(np.abs(differences))
    counts = Counter({0: 1})
    for rank in ranks.tolist():
        counts.update({rank_sum + rank: count for rank_sum, count in counts.items()})
    statistic = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    tail_count = sum(count for rank_sum, count in counts.items() if rank_sum <= statistic)
    return statistic, min(1, 2 * tail_count / 2 ** len(differences))


@pytest.mark.parametrize("n", [1, 2, 6, 14, 30, 60, 100, 130])
def test_wilcoxon_is_exact_with_ties_and_zeros(n):
    rng = np.random.default_rng(n)
    for shift in (0, 1, 6):
        a = rng.integers(0, 8, n) + shift
        b = rng.integers(0, 8, n)
        result = stats.wilcoxon(a / 10, b / 10)
        assert result == pytest.approx(compute_exact_wilcoxon(a - b), rel=1e-9, abs=0)


def test_wilcoxon_matches_scipy_for_exact_and_large_samples():
    rng = np.random.default_rng(0)
    a, b = rng.normal([[0.3], [0]], 1, (2, 45))
    assert stats.wilcoxon(a, b) == pytest.approx(tuple(scipy_stats.wilcoxon(a, b, method="exact")))
    a, b = rng.integers(0, 4, (2, 8))
    assert stats.wilcoxon(a, b) == pytest.approx(tuple(scipy_stats.wilcoxon(a, b)))
    a, b = rng.normal([[0.1], [0]], 1, (2, 1500))
    assert stats.wilcoxon(a, b) == pytest.approx(tuple(scipy_stats.wilcoxon(a, b)), rel=1e-3)


def test_pairwise_wilcoxon_applies_holm_correction():
    scores = pd.DataFrame(np.random.default_rng(0).normal(np.arange(5) / 3, 1, (20, 5)))
    expected = scikit_posthocs.posthoc_wilcoxon(scores.T.values.tolist(), p_adjust="holm")
    assert np.allclose(stats.pairwise_wilcoxon(scores), expected)


@pytest.mark.parametrize("k", [3, 13, 48, 200])
def test_critical_distance_matches_scipy_for_many_methods(k):
    for alpha in (0.1, 0.05, 0.001):
        q = stats.critical_distance(k, 40, alpha) / np.sqrt(k * (k + 1) / (12 * 40))
        assert scipy_stats.studentized_range.sf(q, k, np.inf) == pytest.approx(alpha, rel=1e-6)


def test_friedman_without_tie_correction_matches_formula():
    for scores in generate_tied_scores(5):
        n, k = scores.shape
        mean_ranks = scores.rank(axis=1).mean()
        expected = 12 * n / (k * (k + 1)) * ((mean_ranks**2).sum() - k * (k + 1) ** 2 / 4)
        assert stats.friedman(scores, tie_correction=False).statistic == pytest.approx(expected)


def test_aligned_friedman_matches_formula():
    n = 12
    k = 4
    scores = pd.DataFrame(np.random.default_rng(0).normal(np.arange(k) / 3, 1, (n, k)))
    ranks = scipy_stats.rankdata(scores.sub(scores.mean(axis=1), axis=0)).reshape(n, k)
    numerator = (k - 1) * ((ranks.sum(axis=0) ** 2).sum() - k * n**2 / 4 * (k * n + 1) ** 2)
    denominator = k * n * (k * n + 1) * (2 * k * n + 1) / 6 - (ranks.sum(axis=1) ** 2).sum() / k
    statistic = numerator / denominator
    expected = (statistic, scipy_stats.chi2.sf(statistic, k - 1))
    assert stats.aligned_friedman(scores) == pytest.approx(expected)


def test_finner_matches_definition():
    raw = np.append(np.random.default_rng(0).random(8) ** 4, [0, 1])
    sorted_raw = np.sort(raw)
    expected = [
        max(1 - (1 - q) ** (10 / j) for j, q in enumerate(sorted_raw, 1) if q <= p) for p in raw
    ]
    assert stats.finner(raw) == pytest.approx(expected)


@pytest.mark.parametrize("k", [2, 3, 4, 5, 6])
def test_shaffer_multiplies_by_max_number_of_true_hypotheses(k):
    possible_counts = {
        sum(a == b for a, b in combinations(levels, 2)) for levels in product(range(k), repeat=k)
    }
    n_pairs = k * (k - 1) // 2
    raw = 30.0 ** -np.arange(n_pairs + 1, 1, -1)
    multipliers = [
        max(count for count in possible_counts if count <= n_pairs - n_rejected)
        for n_rejected in range(n_pairs)
    ]
    assert stats.shaffer(raw[::-1])[::-1] / raw == pytest.approx(multipliers)


def test_correlated_t_tests_match_baycomp():
    a, b = np.random.default_rng(0).normal([[81], [80]], 2, (2, 50)).round()
    expected = baycomp.two_on_single(a, b, rope=1, runs=10)
    assert stats.bayesian_correlated_t(a, b, test_share=1 / 5, rope=1) == pytest.approx(expected)
    a_higher, _ = baycomp.two_on_single(a, b, runs=10)
    assert stats.corrected_t_test(a, b, test_share=1 / 5).p_value == pytest.approx(
        2 * min(a_higher, 1 - a_higher)
    )


def test_bayesian_signed_rank_matches_baycomp_and_is_deterministic():
    for scores in generate_tied_scores(4):
        a = scores[0].to_numpy()
        b = scores[1].to_numpy()
        expected = baycomp.SignedRankTest.probs(a, b, rope=1, nsamples=10_000, random_state=0)
        posterior = stats.bayesian_signed_rank(a, b, rope=1)
        # Four standard errors of the difference between the two simulations.
        assert posterior == pytest.approx(expected, abs=0.025)
        assert posterior == stats.bayesian_signed_rank(a, b, rope=1)


def test_mcnemar_matches_binomial_p_value():
    a, b = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], [9, 2, 30, 4], axis=1)
    assert stats.mcnemar(a, b) == pytest.approx((36 / 11, 2 * (1 + 11 + 55) / 2**11))


def test_mcnemar_with_groups_permutes_whole_subjects():
    rng = np.random.default_rng(0)
    subjects = list("abcdefghi")
    groups = rng.choice(subjects, 120)
    a, b = rng.random((2, 120)) < [[0.8], [0.55]]
    differences = np.array([a[groups == name].sum() - b[groups == name].sum() for name in subjects])
    permuted_sums = np.abs(np.array(list(product([1, -1], repeat=9))) @ differences)
    result = stats.mcnemar(a, b, groups)
    assert result.p_value == pytest.approx(np.mean(permuted_sums >= abs(differences.sum())))
    assert result.favours == 1
    assert stats.mcnemar(b, a, groups).favours == -1
    assert stats.mcnemar(a, b, np.arange(120)) == stats.mcnemar(a, b)
