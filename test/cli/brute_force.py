"""CLUE straight from its definition, in any number of dimensions."""

import numpy as np


def measures(points, metric, scales, periods):
    """Between all pairs, in the points' own type: the square of a Euclidean distance, and any other as it is."""
    real = points.dtype.type
    total = np.zeros((len(points), len(points)), real)
    for column, scale, period in zip(points.T, map(real, scales), map(real, periods), strict=True):
        if period:
            apart = np.fmod(np.abs(np.subtract.outer(np.fmod(column, period), np.fmod(column, period))), period)
            apart = np.minimum(apart, period - apart) * scale
        else:
            apart = np.abs(np.subtract.outer(column, column)) * scale
        total = {"euclidean": total + apart * apart, "manhattan": total + apart}.get(metric, np.maximum(total, apart))
    return total


def clue(points, layer, weight, keys, found_rho):
    """`found_rho` is checked and then used, since a sum in another order may differ in its last bit."""
    real, count = points.dtype.type, points.shape[1]
    metric = keys.get("metric", "euclidean")
    is_squared = metric == "euclidean"
    between = measures(points, metric, keys.get("scales", [1] * count), keys.get("periods", [0] * count))
    between[np.not_equal.outer(layer, layer) | np.eye(len(points), dtype=bool)] = np.inf
    dc, seed, outlier = (real(keys[name]) ** (1 + is_squared) for name in ("dc", "seed_distance", "outlier_distance"))
    distance = np.sqrt(between) if is_squared else between
    width, shape = keys.get("kernel_width", keys["dc"]), keys.get("kernel", "flat")
    exponent = {
        "flat": np.zeros(between.shape),
        "gaussian": -0.5 * ((distance.astype(float) - keys.get("kernel_mean", 0)) / width) ** 2,
        "exponential": -distance.astype(float) / width,
    }[shape]
    rho = weight + keys.get("neighbour_weight", 0.5) * np.where(between <= dc, np.exp(exponent), 0) @ weight
    np.testing.assert_allclose(found_rho, rho.astype("float32"), rtol=0 if shape == "flat" else 2e-7)

    index = np.arange(len(points))
    is_higher = np.less.outer(found_rho, found_rho) | (
        np.equal.outer(found_rho, found_rho) & np.less.outer(index, index)
    )
    upward = np.where(is_higher & (between <= max(seed, outlier)), between, real(np.inf))
    least = upward.min(axis=1)
    nearest = np.where(np.isfinite(least), upward.argmin(axis=1), -1)
    is_dense = found_rho >= np.float32(keys["rhoc"])
    is_seed = is_dense & (least > seed)
    cluster = np.where(is_seed, np.cumsum(is_seed) - 1, -1)
    for hit in np.lexsort([index, found_rho])[::-1]:
        if not is_seed[hit] and (is_dense[hit] or least[hit] <= outlier):
            cluster[hit] = cluster[nearest[hit]]
    delta = (np.sqrt(least) if is_squared else least).astype("float32")
    return {"delta": delta, "nearest_higher": nearest, "is_seed": is_seed, "cluster": cluster}
