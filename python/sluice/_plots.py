"""The plots of CLUE."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

Column = np.ndarray[Any, Any]


def plot_clue(
    features: Sequence[tuple[str, Column]],
    labels: Column,
    is_seed: Column,
    rho: Column,
    delta: Column,
    rhoc: float,
    seed_distance: float,
    outlier_distance: float,
) -> Any:
    """Return a figure with the clusters, and beside them the decision graph with its thresholds."""
    figure, (clusters, decision) = plt.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
    (x_name, x), (y_name, y) = [*features, ("density", rho)][:2]
    reach = max(seed_distance, outlier_distance)
    # A point with no denser one in reach is drawn in a row above the others.
    distance = np.where(np.isfinite(delta), delta, 1.1 * reach)
    is_noise = labels < 0
    for axes, across, up in (clusters, x, y), (decision, rho, distance):
        axes.scatter(across[is_noise], up[is_noise], s=6, c="lightgray", linewidths=0, rasterized=True, label="noise")
        colours = plt.colormaps["tab10"](labels[~is_noise] % 10)
        axes.scatter(across[~is_noise], up[~is_noise], s=6, c=colours, linewidths=0, rasterized=True)
        axes.scatter(across[is_seed], up[is_seed], s=50, c="black", marker="*", label="seeds")
    clusters.set_title(f"{is_seed.sum():,} clusters")
    clusters.set_xlabel(x_name, parse_math=False)
    clusters.set_ylabel(y_name, parse_math=False)
    decision.axvline(rhoc, color="gray", label="rhoc")
    decision.axhline(seed_distance, color="gray", linestyle="--", label="seed_distance")
    decision.axhline(outlier_distance, color="gray", linestyle=":", label="outlier_distance")
    decision.set(xlabel="density", ylabel="distance to a denser point", title="The top row has none in reach")
    figure.legend(*decision.get_legend_handles_labels(), loc="outside right upper")
    return figure
