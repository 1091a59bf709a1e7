"""CLUE as an estimator of scikit-learn."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

try:
    from scipy.sparse import issparse
    from sklearn.base import BaseEstimator, ClusterMixin
    from sklearn.utils import check_array
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("sluice.CLUE needs scikit-learn: pip install 'sluice-gpu[cluster]'") from missing

from sluice import _chunk_import, _core
from sluice._array import Array
from sluice._clue import run_clue
from sluice._import import to_array

_COLUMNS = ("cluster", "rho", "delta", "nearest_higher", "is_seed")
_ANY_NUMBERS = [np.float64, np.float32, np.int64, np.uint64]


class InvalidParameterError(_core.ConfigError, ValueError):
    """Also a `ValueError`, which is what scikit-learn's users catch."""


class CLUE(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Density clustering of points in any number of dimensions, on the device that they are on.

    The parameters are those of the module `Clue`. `scales` and `periods` have a number for each feature. `n_jobs` is
    the number of threads; -1 stands for all.

    After `fit`, `labels_` has each point's cluster, or -1 for noise, and `rho_`, `delta_`, `nearest_higher_` and
    `is_seed_` the module's other columns. They are NumPy arrays, or on a GPU `sluice.Array`s.
    """

    def __init__(
        self,
        dc: float = 0.5,
        rhoc: float = 2.0,
        *,
        seed_distance: float | None = None,
        outlier_distance: float | None = None,
        metric: str = "euclidean",
        scales: Sequence[float] | None = None,
        periods: Sequence[float] | None = None,
        kernel: str = "flat",
        neighbour_weight: float = 0.5,
        kernel_width: float | None = None,
        kernel_mean: float = 0.0,
        max_pairs: int | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.dc = dc
        self.rhoc = rhoc
        self.seed_distance = seed_distance
        self.outlier_distance = outlier_distance
        self.metric = metric
        self.scales = scales
        self.periods = periods
        self.kernel = kernel
        self.neighbour_weight = neighbour_weight
        self.kernel_width = kernel_width
        self.kernel_mean = kernel_mean
        self.max_pairs = max_pairs
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:  # noqa: N803 - as in scikit-learn
        """Cluster the rows of `X`. `y` is ignored."""
        self.__dict__.pop("labels_", None)
        columns = self._copy_features(X)
        weights = _checked_weights(sample_weight, len(columns[0]))
        table = {f"feature {place}": column for place, column in enumerate(columns)}
        given = {name: value for name, value in self.get_params().items() if name != "n_jobs" and value is not None}
        keys: dict[str, Any] = {
            name: np.asarray(value) if hasattr(value, "__array__") else value for name, value in given.items()
        }
        try:
            found = run_clue(
                table | {"weight": weights}, keys | {"coordinates": tuple(table)}, _COLUMNS, self._threads()
            )
        except _core.ConfigError as error:
            raise InvalidParameterError(*error.args) from None
        self.labels_, self.rho_, self.delta_, self.nearest_higher_, self.is_seed_ = found
        # For the centres and the plot, which few fits need.
        self._features, self._weights, self._keys = columns, weights, keys
        self._centres: np.ndarray[Any, Any] | None = None
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:  # noqa: N803 - as in scikit-learn
        """Cluster the rows of `X`, and return `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    @property
    def seed_indices_(self) -> "np.ndarray[Any, Any]":
        """For each cluster, the index of its seed: the point that all its others follow."""
        check_is_fitted(self)
        return np.flatnonzero(np.asarray(self.is_seed_))

    @property
    def n_clusters_(self) -> int:
        """The number of clusters."""
        return len(self.seed_indices_)

    @property
    def cluster_centers_(self) -> "np.ndarray[Any, Any]":
        """For each cluster, the weighted mean of its points, or its seed if they weigh nothing. It is on the host."""
        seeds = self.seed_indices_
        if self._centres is None:
            labels = np.asarray(self.labels_)
            members = np.flatnonzero(labels >= 0)
            weights = np.ones(len(members)) if self._weights is None else np.asarray(self._weights)[members]
            periods = self._keys.get("periods", np.zeros(self.n_features_in_))
            means = [
                _weighted_means(column[members], labels[members], weights, column[seeds], period)
                for column, period in zip(map(np.asarray, self._features), periods, strict=True)
            ]
            self._centres = np.stack(means, axis=1)
        return self._centres

    def plot(self, features: Sequence[int | str] = (0, 1)) -> Any:
        """Return a Matplotlib figure with two features of the points by cluster, and their density against distance."""
        check_is_fitted(self)
        from sluice._plots import plot_clue

        names = list(getattr(self, "feature_names_in_", [f"feature {place}" for place in range(self.n_features_in_)]))
        places = [names.index(each) if isinstance(each, str) else each for each in features[: min(len(names), 2)]]
        shown = [(str(names[place]), np.asarray(self._features[place])) for place in places]
        labels, is_seed, rho, delta = map(np.asarray, (self.labels_, self.is_seed_, self.rho_, self.delta_))
        dc = self._keys["dc"]
        limits = self._keys["rhoc"], self._keys.get("seed_distance", dc), self._keys.get("outlier_distance", 2 * dc)
        return plot_clue(shown, labels, is_seed, rho, delta, *limits)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_features" in state:
            state["_features"] = [np.asarray(column) for column in self._features]
        return {name: np.asarray(value) if isinstance(value, Array) else value for name, value in state.items()}

    def _copy_features(self, given: Any) -> list[Any]:
        if _chunk_import.is_on_host(given):
            if not hasattr(given, "columns") or 0 in given.shape:
                points = _to_numbers("X", given, lambda cells: validate_data(self, cells, dtype=_ANY_NUMBERS))
                return list(np.array(points.T, order="C"))
            # One type for all would round the long integers of a frame.
            validate_data(self, given, skip_check_array=True)
            columns = [column for _, column in given.items()] if hasattr(given, "iloc") else _columns_of(given)
            check = partial(check_array, ensure_2d=False, dtype=_ANY_NUMBERS, copy=True, input_name="X")
            return [_to_numbers("X", column, check) for column in columns]
        points = to_array("X", given.to_cupy() if hasattr(given, "to_cupy") else given)
        if points.ndim != 2 or 0 in points.shape:
            raise ValueError(
                f"X needs a row for each point and a column for each feature, not the shape {points.shape}"
            )
        self.n_features_in_ = points.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        return list(points.T.copy())

    def _threads(self) -> int | None:
        if self.n_jobs == 0:
            raise _core.ConfigError("n_jobs is 0; it is a number of threads, or -1 for all")
        wanted = self.n_jobs or 1
        return None if wanted == -1 else wanted if wanted > 0 else max(len(os.sched_getaffinity(0)) + 1 + wanted, 1)


def _columns_of(frame: Any) -> list[Any]:
    """Return those of Polars or of Arrow."""
    return list(frame.get_columns() if hasattr(frame, "get_columns") else frame.columns)


def _to_numbers(name: str, given: Any, check: Callable[[Any], Any]) -> Any:
    """Return what scikit-learn's `check` makes of it, but refuse what that would change without a word."""
    if np.ma.is_masked(given):
        raise ValueError(f"{name} has masked values; fill or drop them first")
    kind: Any = getattr(given, "type", None)
    if hasattr(kind, "index_type"):  # NumPy would get a value of the Arrow dictionary in the place of a null.
        given = given.cast(kind.value_type)
    if issparse(given):
        return check(given)
    cells = np.asarray(given)
    if cells.dtype.kind in "mM":
        raise TypeError(f"{name} has times, as {cells.dtype}; convert them to numbers in the unit of dc")
    numbers = check(cells if cells.dtype.isnative else cells.astype(cells.dtype.newbyteorder("=")))
    if numbers.dtype == np.float64 and (isinstance(given, list | tuple) or cells.dtype in (object, np.longdouble)):
        long = np.abs(numbers) >= 2**53
        if long.any() and list(map(int, np.asarray(given, object)[long])) != list(map(int, numbers[long])):
            raise ValueError(f"{name} has whole numbers that float64 would round; pass them as an int64 column")
    return numbers


def _checked_weights(given: Any, points: int) -> Any:
    if given is None:
        return None
    if not _chunk_import.is_on_host(given):
        weights = to_array("sample_weight", given).copy()
    else:
        repeated = np.full(points, given) if np.isscalar(given) else given
        check = partial(check_array, ensure_2d=False, dtype=_ANY_NUMBERS[:2], copy=True, input_name="sample_weight")
        weights = _to_numbers("sample_weight", repeated, check)
        if not weights.any():
            raise ValueError("sample_weight is zero for all points; at least one weight must be non-zero")
    if weights.shape != (points,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but there are {points} points")
    return weights


def _weighted_means(values: Any, labels: Any, weights: Any, at_seeds: Any, period: float) -> Any:
    """Work from each cluster's seed, which keeps the digits of large coordinates, and finds the way across a seam."""
    wide = "float64" if values.dtype.kind == "f" else "int64"
    steps = (values.astype(wide) - at_seeds[labels].astype(wide)).astype("float64")
    if period:
        steps = _unwrapped(steps % period, labels, period)
    totals = np.bincount(labels, weights, len(at_seeds))
    shifts = np.bincount(labels, weights * steps, len(at_seeds))
    return at_seeds + np.divide(shifts, totals, out=np.zeros(len(at_seeds)), where=totals != 0)


def _unwrapped(steps: Any, labels: Any, period: float) -> Any:
    """Cut each cluster's circle open at its widest gap. `steps` lie within one period from the seed."""
    order = np.lexsort((steps, labels))
    rising, clusters = steps[order], labels[order]
    is_last = np.diff(clusters, append=-1) != 0
    gaps = np.where(is_last, period, np.roll(rising, -1)) - rising
    before_widest = rising[np.lexsort((gaps, clusters))[is_last]]
    return np.where(steps > before_widest[labels], steps - period, steps)
