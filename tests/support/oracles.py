"""Slow, literal transcriptions of the definitions. Each `predict_` function returns labels."""

from collections import Counter
from itertools import islice, permutations, product

import numpy as np
from scipy import stats

TIE_TOLERANCE = 1e-11


def scale_min_max(X_train, X):
    def scale_value(value, low, high):
        return 1.0 if low == high else min(max((value - low) / (high - low), 0), 1)

    minima = X_train.min(axis=0)
    maxima = X_train.max(axis=0)
    return np.array([list(map(scale_value, row, minima, maxima, strict=True)) for row in X])


def compute_weights(X, y, correlation):
    def compute_eta(x, y):
        between = sum(
            (y == label).sum() * (x[y == label].mean() - x.mean()) ** 2 for label in set(y)
        )
        return [np.sqrt(between / ((x - x.mean()) ** 2).sum())]

    correlate = {
        "eta": compute_eta,
        "pearson": stats.pearsonr,
        "spearman": stats.spearmanr,
        "kendall": stats.kendalltau,
    }[correlation]
    return np.array([abs(correlate(x, y)[0]) if np.ptp(x) else 0.0 for x in X.T])


def argmax_first(values):
    return next(index for index, value in enumerate(values) if value >= max(values) - TIE_TOLERANCE)


def argsort_descending(values):
    remaining = np.array(values, float)
    for _ in values:
        index = int(np.argmax(remaining >= remaining.max() - TIE_TOLERANCE))
        remaining[index] = -np.inf
        yield index


def compute_distances(query, points, weights):
    differences = weights * np.abs(query - points)
    n_features = len(weights)
    return {
        "hamming": differences.sum(axis=1) / n_features,
        "euclidean": ((differences**2).sum(axis=1) / n_features) ** (1 / 2),
        "minkowski": ((differences**3).sum(axis=1) / n_features) ** (1 / 3),
        "chebyshev": differences.max(axis=1),
        "hausdorff": differences.max(axis=1),
    }


def _preprocess_data(X, y, queries, correlation):
    return scale_min_max(X, X), scale_min_max(X, queries), compute_weights(X, y, correlation)


def _compute_relative_deviations(similarities):
    deviations = np.array([np.std(values, ddof=1) for values in similarities])
    if np.ptp(deviations) > TIE_TOLERANCE:
        return (deviations - deviations.min()) / np.ptp(deviations)
    return np.ones(len(deviations))


def _predict_nearest_mean(train, y, test, similarity):
    classes = np.unique(y)
    means = [train[y == label].mean(axis=0) for label in classes]
    return [classes[argmax_first([similarity(query, mean) for mean in means])] for query in test]


def predict_unweighted_mean(X, y, queries, name):
    similarity = {
        "FSSC": lambda x, mean: 1 - np.abs(x - mean).sum() / (x + mean).sum(),
        "FussCyier": lambda x, mean: 1 / (1 + np.abs(x - mean).mean()),
        "HDFSSC": lambda x, mean: 1 - ((x - mean) ** 2).mean(),
    }[name]
    return _predict_nearest_mean(scale_min_max(X, X), y, scale_min_max(X, queries), similarity)


def predict_weighted_mean(X, y, queries, measure, correlation="eta"):
    train, test, weights = _preprocess_data(X, y, queries, correlation)

    def compute_similarity(query, mean):
        return 1 - compute_distances(query, mean[None], weights)[measure][0]

    return _predict_nearest_mean(train, y, test, compute_similarity)


def predict_fpfs_ec(X, y, queries, correlation="eta"):
    train, test, weights = _preprocess_data(X, y, queries, correlation)
    return [
        y[argmax_first(1 - compute_distances(query, train, weights)["euclidean"])] for query in test
    ]


def predict_fpfs_ac(X, y, queries, correlation="eta"):
    train, test, weights = _preprocess_data(X, y, queries, correlation)
    predictions = []
    for query in test:
        distances = compute_distances(query, train, weights)
        ratios = np.where(query == 0, 1e-4, query) / np.where(train == 0, 1e-4, train)
        similarities = [
            1 - distances[name] for name in ("hamming", "euclidean", "hausdorff", "minkowski")
        ]
        similarities.append(1 - 2 / np.pi * np.arctan(np.abs(1 - ratios).sum(axis=1)))
        measure_weights = 1 - _compute_relative_deviations(similarities)
        predictions.append(y[argmax_first(measure_weights @ similarities)])
    return predictions


def predict_fpfs_cmc(X, y, queries, correlation="eta"):
    train, test, weights = _preprocess_data(X, y, queries, correlation)
    predictions = []
    for query in test:
        similarities = [1 - values for values in compute_distances(query, train, weights).values()]
        win_matrices = [values[:, None] > values + TIE_TOLERANCE for values in similarities]
        net_wins = [matrix.sum(axis=1) - matrix.sum(axis=0) for matrix in win_matrices]
        measure_weights = 1 - _compute_relative_deviations(similarities) / 4
        predictions.append(y[argmax_first(measure_weights @ net_wins)])
    return predictions


def predict_fpfs_knn(X, y, queries, correlation="eta", k=3):
    train, test, weights = _preprocess_data(X, y, queries, correlation)
    classes = np.unique(y)
    predictions = []
    for query in test:
        votes = Counter(
            argmax_first([-np.sort(distances[y == label])[:k].mean() for label in classes])
            for distances in compute_distances(query, train, weights).values()
        )
        predictions.append(classes[argmax_first([votes[index] for index in range(len(classes))])])
    return predictions


def fuzzify_values(values, power):
    mu = 1 - (1 - values) ** power
    nu = (1 - values) ** (power * (power + 1))
    return np.array([mu, nu, 1 - mu - nu])


def _compute_six_similarities(a, b):
    differences = np.abs(a - b)
    ab = (a * b).sum()
    aa = (a * a).sum()
    bb = (b * b).sum()
    return [
        *(-((differences**p).sum() ** (1 / p)) for p in (1, 2, 3)),
        -differences.sum(axis=0).max(),
        (1e-4 + ab) / (1e-4 + aa + bb - ab),
        (1e-4 + ab) / (1e-4 + np.sqrt(aa * bb)),
    ]


def predict_ifpifsc(X, y, queries, lambda1=5, lambda2=2, correlation="eta"):
    train, test, weights = _preprocess_data(X, y, queries, correlation)
    weight_degrees = fuzzify_values(weights, lambda1)
    points = [weight_degrees * fuzzify_values(row, lambda2) for row in train]
    predictions = []
    for query in test:
        query_point = weight_degrees * fuzzify_values(query, lambda2)
        similarities = [_compute_six_similarities(query_point, point) for point in points]
        first_winners = None
        for rows in zip(*map(argsort_descending, np.transpose(similarities)), strict=True):
            votes = Counter(y[list(rows)])
            winners = sorted(label for label in votes if votes[label] == max(votes.values()))
            first_winners = first_winners or winners
            if len(winners) == 1:
                break
        predictions.append(winners[0] if len(winners) == 1 else first_winners[0])
    return predictions


def predict_fuzzy_knn(X, y, queries, k=3):
    classes = np.unique(y)
    predictions = []
    for query in queries:
        distances, neighbors = _find_neighbors(X, query, k)
        weights = _compute_distance_weights(distances, 2)
        scores = [weights[y[neighbors] == label].sum() for label in classes]
        predictions.append(classes[argmax_first(scores)])
    return predictions


def _find_neighbors(points, query, k, excluded_row=None):
    distances = np.sqrt(((points - query) ** 2).sum(axis=1))
    ranked_rows = (row for row in argsort_descending(-distances) if row != excluded_row)
    neighbors = list(islice(ranked_rows, k))
    return distances[neighbors], neighbors


def _compute_distance_weights(distances, m):
    if distances.min() == 0:
        weights = (distances == 0).astype(float)
    else:
        weights = (distances / distances.min()) ** (-2 / (m - 1))
    return weights / weights.sum()


def _collect_neighborhoods(X, y, queries, k, k_max):
    """Return (distances, soft labels by size) for each held-out sample, and for each query."""
    train = scale_min_max(X, X)
    classes = np.unique(y)
    neighbor_lists = [
        _find_neighbors(train, point, k_max + 1, excluded_row=row)[1]
        for row, point in enumerate(train)
    ]

    def compute_soft_label(row, size, excluded_row):
        neighbors = [other for other in neighbor_lists[row] if other != excluded_row][:size]
        fractions = (y[neighbors][:, None] == classes).sum(axis=0) / max(len(neighbors), 1)
        return 0.51 * (y[row] == classes) + 0.49 * fractions

    def get_neighborhood(query, excluded_row=None):
        distances, neighbors = _find_neighbors(train, query, k, excluded_row)
        labels = [
            [compute_soft_label(row, size, excluded_row) for row in neighbors]
            for size in range(1, k_max + 1)
        ]
        return distances, np.array(labels)

    held_out = [get_neighborhood(point, excluded_row=row) for row, point in enumerate(train)]
    return held_out, [get_neighborhood(query) for query in scale_min_max(X, queries)]


def _tune_and_predict(X, y, queries, *, k_max, candidates, predict_class):
    held_out, neighborhoods = _collect_neighborhoods(X, y, queries, k=3, k_max=k_max)

    def count_correct(candidate):
        return sum(y == [predict_class(*neighborhood, *candidate) for neighborhood in held_out])

    best_candidate = max(candidates, key=count_correct)
    return [predict_class(*neighborhood, *best_candidate) for neighborhood in neighborhoods]


def predict_ga_fuzzy_knn(X, y, queries, k_max):
    def predict_class(distances, labels, m, size_index):
        return argmax_first(_compute_distance_weights(distances, m) @ labels[size_index])

    candidates = product((2, 1.5, 3, 1.25, 5), range(k_max))
    return _tune_and_predict(
        X, y, queries, k_max=k_max, candidates=candidates, predict_class=predict_class
    )


def predict_ef_knn_ivfs(X, y, queries, n_candidates):
    def predict_class(distances, labels, size_mask, fuzzifiers):
        weights = [_compute_distance_weights(distances, m) for m in fuzzifiers]
        lower = np.minimum(*weights) @ labels[size_mask].min(axis=0)
        upper = np.maximum(*weights) @ labels[size_mask].max(axis=0)
        return argmax_first(np.where(lower >= lower.max() - TIE_TOLERANCE, upper, -1))

    draws = np.random.RandomState(0).random_sample((n_candidates, 34))
    candidates = [(draw[:32] >= 0.5, 1 + 3 * draw[32:]) for draw in draws]
    return _tune_and_predict(
        X, y, queries, k_max=32, candidates=candidates, predict_class=predict_class
    )


def compute_bonferroni_mean(rows, p=0.5, q=3):
    products = [a**p * b**q for a, b in permutations(rows, 2)]
    return np.mean(products, axis=0) ** (1 / (p + q)) if products else rows[0]


def compute_geometric_mean(rows):
    return rows.prod(axis=0) ** (1 / len(rows))


def predict_local_mean(X, y, queries, mean):
    train = scale_min_max(X, X)
    predictions = []
    for query in scale_min_max(X, queries):
        neighbors = np.array(_find_neighbors(train, query, 10)[1])
        classes = np.unique(y[neighbors])
        means = [mean(train[neighbors[y[neighbors] == label]]) for label in classes]
        distances = [np.linalg.norm(query - class_mean) for class_mean in means]
        predictions.append(classes[argmax_first(np.negative(distances))])
    return predictions


def _select_winner(votes, y):
    """Return the label with the most votes. Ties go to the more frequent class, then the first."""
    threshold = max(votes.values()) * (1 - TIE_TOLERANCE)
    tied_labels = sorted(label for label in votes if votes[label] >= threshold)
    return max(tied_labels, key=lambda label: (y == label).sum())


def predict_nrcs(X, y, queries):
    # The (truth, indeterminacy) of each interval, with "-" for no indeterminacy.
    symbols = list(zip("LLLMMMMMHHH", "--ll---hh--", strict=True))

    def encode_symbols(samples):
        scaled = (samples - X.min(axis=0)) / np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
        intervals = np.clip(np.floor(15 * scaled + 1e-9) - 2, 0, 10).astype(int)
        return [[symbols[interval] for interval in row] for row in intervals]

    def is_match(a, b):
        return a[0] == b[0] or (a[1] != "-" and a[1] == b[1])

    rules = encode_symbols(X)
    predictions = []
    for query in encode_symbols(queries):
        match_counts = np.array([sum(map(is_match, query, rule, strict=True)) for rule in rules])
        predictions.append(_select_winner(Counter(y[match_counts == match_counts.max()]), y))
    return predictions


def predict_mamdani(X, y, queries, feature_centres, inference):
    """Take the centres as input, because the clustering has its own tests."""

    def find_nearest_centre(value, centres):
        return argmax_first(-np.abs(value - centres))

    def evaluate_gaussian(value, centres, term):
        if len(centres) == 1:
            return 1.0
        below = max(term - 1, 0)
        above = min(term + 1, len(centres) - 1)
        deviation = (centres[above] - centres[below]) / (above - below)
        return np.exp(-((value - centres[term]) ** 2) / (2 * deviation**2))

    def evaluate_triangle(value, centres, term):
        return np.interp(value, centres, np.eye(len(centres))[term])

    def compute_relative_distance(value, centres, term):
        return abs(value - centres[term]) / (np.ptp(centres) or 1)

    rule_counts = Counter(
        (tuple(map(find_nearest_centre, row, feature_centres, strict=True)), label)
        for row, label in zip(X, y, strict=True)
    )
    predictions = []
    for query in queries:
        clipped = [
            np.clip(value, centres[0], centres[-1])
            for value, centres in zip(query, feature_centres, strict=True)
        ]
        scores = Counter()
        distances = {}
        for (terms, label), count in rule_counts.items():
            conditions = list(zip(clipped, feature_centres, terms, strict=True))
            if inference == "smooth":
                degrees = [evaluate_gaussian(*condition) for condition in conditions]
                scores[label] += count * np.prod(degrees)
            else:
                activation = min(evaluate_triangle(*condition) for condition in conditions)
                scores[label] = max(scores[label], activation)
                distances[terms, label] = sum(
                    compute_relative_distance(*condition) for condition in conditions
                )
        if inference == "classic" and max(scores.values()) <= TIE_TOLERANCE:
            for (terms, label), distance in distances.items():
                if distance <= min(distances.values()) + TIE_TOLERANCE:
                    scores[label] = max(scores[label], rule_counts[terms, label])
        predictions.append(_select_winner(scores, y))
    return predictions
