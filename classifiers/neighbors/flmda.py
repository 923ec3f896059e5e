"""Fuzzy local mean discriminant analysis, in one pass or iterated."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from fuzzybench.classifiers.core.base import Array, validate_queries, validate_training
from fuzzybench.classifiers.core.parameters import (
    BOOLEAN,
    NONE,
    POSITIVE_INTEGER,
    AnyOf,
    Number,
    ParameterCheckMixin,
    Ranges,
    check_parameter,
)
from fuzzybench.classifiers.core.scaling import PowerOfTwoScaler
from fuzzybench.classifiers.core.votes import soft_labels
from fuzzybench.classifiers.measures.euclidean import EuclideanSearch
from fuzzybench.classifiers.measures.search import nearest_others


class FLMDA(ParameterCheckMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Fuzzy local mean discriminant analysis (FLMDA).

    This supervised projection moves samples towards the local mean of their own class, relative
    to those of the other classes. Follow it with `CrispKNN` or another k-NN classifier.

    Every formula is our interpretation. Local means are weighted by Keller's memberships, and the
    scatter matrices are not. The projection P is scaled so that PᵀAP = I for the regularised
    within-class scatter A, and later iterations search for neighbours in all columns of P. Our
    additions are the standardisation, the ridge term, and a stopping criterion on PPᵀ, which is
    invariant to the signs of the columns.

    Parameters
    ----------
    n_neighbors : int, default=10
        Number of neighbours from which each membership and each local mean is computed.
    n_components : int or None, default=None
        Number of output columns. None keeps all, which amounts to metric learning.
    reg : float, default=0.1
        The ridge term, relative to the mean within-class scatter. Greater than 0.
    standardize : bool, default=True
        Scale each feature to zero mean and unit variance first.
    max_iter : int, default=1
        Maximum number of iterations. 1 is FLMDA, and the iterative form uses 20. Reaching the
        maximum is not an error.
    tol : float, default=0.01
        Iteration stops when the normalised PPᵀ changes by less than this, in Frobenius norm.

    Attributes
    ----------
    projection_ : ndarray of shape (n_features, n_features)
        The projection P, with columns in decreasing order of eigenvalue.
    eigenvalues_ : ndarray of shape (n_features,)
        The generalised eigenvalues, in decreasing order.
    memberships_ : ndarray of shape (n_samples,)
        The membership degree of each training sample in its own class.
    within_ : ndarray of shape (n_features, n_features)
        The within-class scatter matrix.
    between_ : ndarray of shape (n_features, n_features)
        The between-class scatter matrix.
    n_iter_ : int
        Number of iterations run.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Xu, Gu and Xie, "Fuzzy Local Mean Discriminant Analysis for Dimensionality Reduction", Neural
      Processing Letters 44(3), 2016.
    - Maadani, Moattar and Forghani, "Improved Fuzzy Local Mean Discriminant Analysis via Iterative
      Optimization for Feature Transformation and Classification", Information Technology in
      Engineering Design 18, 2025.

    Examples
    --------
    >>> FLMDA(n_components=1).fit_transform([[0, 1], [1, 1], [8, 3], [9, 4]], list("aabb")).shape
    (4, 1)
    """

    ranges = Ranges(
        n_neighbors=POSITIVE_INTEGER,
        n_components=AnyOf(POSITIVE_INTEGER, NONE),
        reg=Number(0, above=True),
        standardize=BOOLEAN,
        max_iter=POSITIVE_INTEGER,
        tol=Number(0),
    )

    def __init__(
        self,
        n_neighbors: int = 10,
        n_components: int | None = None,
        reg: float = 0.1,
        standardize: bool = True,
        max_iter: int = 1,
        tol: float = 0.01,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.reg = reg
        self.standardize = standardize
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the projection to the training data.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            The class labels.

        Returns
        -------
        Self
            The fitted estimator.
        """
        self.check_parameters()
        samples, _, labels = validate_training(self, X, y)
        n_features = samples.shape[1]
        self._n_features_out = self.n_components or n_features
        check_parameter("n_components", self._n_features_out, Number(1, n_features, whole=True))

        self.unit_scaler_ = PowerOfTwoScaler.from_samples(samples, per_feature=self.standardize)
        samples = self.unit_scaler_(samples)
        self.mean_ = np.zeros(n_features)
        self.scale_ = np.ones(n_features)
        if self.standardize:
            self.mean_ = samples.mean(axis=0)
            self.scale_ = np.where(np.ptp(samples, axis=0) > 0, samples.std(axis=0), 1.0)
        samples = (samples - self.mean_) / self.scale_

        _, neighbors = nearest_others(EuclideanSearch(samples), self.n_neighbors)
        self.memberships_ = soft_labels(labels, neighbors)[np.arange(len(labels)), labels]

        projected = samples
        previous_metric = None
        for iteration in range(1, self.max_iter + 1):
            self.n_iter_: int = iteration
            self._update_scatter_matrices(samples, labels, projected)
            self._update_projection()
            metric = self.projection_ @ self.projection_.T
            metric /= np.linalg.norm(metric)
            if previous_metric is not None and np.linalg.norm(metric - previous_metric) < self.tol:
                break
            projected = samples @ self.projection_
            previous_metric = metric
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Project samples onto the leading components.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to project.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            The projected samples.
        """
        samples = (self.unit_scaler_(validate_queries(self, X)) - self.mean_) / self.scale_
        return samples @ self.projection_[:, : self._n_features_out]

    def _update_scatter_matrices(self, X: Array, y: Array, projected: Array) -> None:
        """Set `within_` and `between_`, searching for neighbours among the `projected` samples."""
        self.within_ = np.zeros((X.shape[1], X.shape[1]))
        self.between_ = np.zeros_like(self.within_)
        for label in range(y.max() + 1):
            in_class = y == label
            class_rows = np.flatnonzero(in_class)
            search = EuclideanSearch(projected[in_class])
            if len(class_rows) > 1:
                _, indices = nearest_others(search, self.n_neighbors)
                self.within_ += self._compute_scatter(X[in_class], X, class_rows[indices])
            if not in_class.all():
                _, indices = search.nearest(projected[~in_class], self.n_neighbors)
                self.between_ += self._compute_scatter(X[~in_class], X, class_rows[indices])

    def _compute_scatter(self, samples: Array, X: Array, neighbors: Array) -> Array:
        """Return the scatter of `samples` about the membership-weighted means of `X[neighbors]`."""
        weights = self.memberships_[neighbors]
        weights /= weights.sum(axis=1, keepdims=True)
        row_offsets = np.arange(0, neighbors.size + 1, neighbors.shape[1])
        averaging_matrix = csr_array(
            (weights.ravel(), neighbors.ravel(), row_offsets), shape=(len(neighbors), len(X))
        )
        residuals = samples - averaging_matrix @ X
        return residuals.T @ residuals

    def _update_projection(self) -> None:
        n_features = len(self.within_)
        ridge = self.reg * (np.trace(self.within_) / n_features or 1.0)
        eigenvalues, vectors = eigh(self.between_, self.within_ + ridge * np.eye(n_features))
        # Make the largest entry of each eigenvector positive, so that its sign is deterministic.
        vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(n_features)])
        self.eigenvalues_ = eigenvalues[::-1]
        self.projection_ = np.ascontiguousarray(vectors[:, ::-1])

    def __sklearn_tags__(self) -> Any:
        """Declare that `fit` requires `y`."""
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class LeadingColumns(ParameterCheckMixin, TransformerMixin, BaseEstimator):
    """Transformer that selects the first columns.

    After a projection, it lets a grid search try every dimension with one fit of that projection.

    Parameters
    ----------
    n_columns : int, default=1
        Number of columns to select. If the input has fewer, all are selected.

    Attributes
    ----------
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    Examples
    --------
    >>> LeadingColumns(2).fit_transform([[1, 2, 3]]).tolist()
    [[1.0, 2.0]]
    """

    ranges = Ranges(n_columns=POSITIVE_INTEGER)

    def __init__(self, n_columns: int = 1) -> None:
        self.n_columns = n_columns

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Validate the parameters, and record the number of features.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples.
        y : object, default=None
            Ignored.

        Returns
        -------
        Self
            The fitted estimator.
        """
        self.check_parameters()
        validate_data(self, X)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Select the first `n_columns` columns.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, min(n_columns, n_features))
            The selected columns.
        """
        return validate_queries(self, X)[:, : self.n_columns]
