"""The formulas of docs/methods, by direct sums. This imports nothing from the package."""

import decimal
import itertools

import numpy as np
from scipy import integrate

PROFILES = {
    "epanechnikov": lambda u: 1 - u**2,
    "biweight": lambda u: (1 - u**2) ** 2,
    "triangular": lambda u: 1 - abs(u),
    "uniform": lambda u: 1 + 0 * u,
}
DERIVATIVES = {
    "epanechnikov": lambda u: -2 * u,
    "biweight": lambda u: -4 * u * (1 - u**2),
    "triangular": lambda u: -np.sign(u),
}
KERNELS = ("gaussian", *PROFILES)
# The integral of K^2, for K that integrates to one, and K(0).
CONSTANTS = {
    "gaussian": (1 / (2 * np.sqrt(np.pi)), 1 / np.sqrt(2 * np.pi)),
    "epanechnikov": (3 / 5, 3 / 4),
    "biweight": (5 / 7, 15 / 16),
    "triangular": (2 / 3, 1),
    "uniform": (1 / 2, 1 / 2),
}


def kernel_values(distance, h, kernel):
    u = distance / h
    if kernel == "gaussian":
        return np.exp(-(u**2) / 2)
    return np.where(abs(distance) <= h, PROFILES[kernel](u), 0)


def weights(
    x,
    at,
    h,
    kernel="gaussian",
    degree=0,
    keep=None,
    slope=False,
    shrink=True,
    nearest=False,
    w=None,
):
    """The weights l_i of the fit at one point, or of its slope. Row i counts w[i] times."""
    keep = np.ones(len(x), bool) if keep is None else keep
    d = x[keep] - at
    counts = np.ones(len(d)) if w is None else (w / w.min())[keep]
    closest = abs(d).min()
    if kernel == "gaussian":
        exponent = (abs(d) - closest) * (abs(d) + closest) / h / h / 2
        k = np.where(exponent < 500, np.exp(-exponent), 0)
    else:
        k = kernel_values(d, h, kernel)
    if not k.any():
        if not nearest:
            return np.full(len(x), np.nan)
        k, degree = (abs(d) == closest).astype(float), 0

    k = k * counts
    p = k / k.sum()
    if slope and degree == 0:
        if kernel == "gaussian" or h == np.inf:
            change = k * d / h**2
        else:
            change = np.where(abs(d) <= h, -DERIVATIVES[kernel](d / h) / h, 0) * counts
        ell = (change - p * change.sum()) / k.sum()
    else:
        supported = min(degree, len(np.unique(d[p > 0])) - 1)
        if supported < (min(degree, slope) if shrink else degree):
            return np.full(len(x), np.nan)
        ell = np.zeros(len(d))
        ell[p > 0] = _polynomial_weights(
            d[p > 0], p[p > 0], supported, slope, shrink and h < np.inf, counts[p > 0]
        )
    result = np.zeros(len(x))
    result[keep] = ell
    return result


def _polynomial_weights(d, p, degree, slope, shrink, counts):
    """Gram-Schmidt on the powers of d, keeping each polynomial's value and slope at the target."""
    n_eff, basis, factor = 1 / (p**2 / counts.astype(p.dtype)).sum(), [], 0
    for k in range(degree + 1):
        values, at_target, gradient = d**k if k else d * 0 + 1, int(k == 0), int(k == 1)
        size = (p * values**2).sum()
        for other, other_at_target, other_gradient, norm in basis:
            share = (p * values * other).sum() / norm
            values = values - share * other
            at_target, gradient = (
                at_target - share * other_at_target,
                gradient - share * other_gradient,
            )
        norm = (p * values**2).sum()
        if d.dtype == float and not norm > 1e-4 * size:  # too much has cancelled for floats
            with decimal.localcontext(prec=100 - 2 * int(np.log10(p.min()))):
                d, p, counts = (
                    np.array([decimal.Decimal(v) for v in array]) for array in (d, p, counts)
                )
                return _polynomial_weights(d, p / p.sum(), degree, slope, shrink, counts).astype(
                    float
                )
        basis.append((values, at_target, gradient, norm))
        floor = at_target**2 / n_eff if shrink else 0
        factor = factor + values * (gradient if slope else at_target) / max(norm, floor)
    return p * factor


def matrix(x, points, h, kernel="gaussian", degree=0, **options):
    return np.array([weights(x, at, h, kernel, degree, **options) for at in points])


def fit(y, x, points, h, kernel="gaussian", degree=0, **options):
    return matrix(x, points, h, kernel, degree, **options) @ y


def left_out_residuals(y, x, h, kernel="gaussian", degree=0, leave_out=0, t=None, w=None):
    t = np.arange(len(x)) if t is None else t
    rows = [
        weights(x, x[j], h, kernel, degree, abs(t - t[j]) > leave_out, nearest=True, w=w)
        for j in range(len(x))
    ]
    return y - np.array(rows) @ y


def cv(y, x, h, kernel="gaussian", degree=0, leave_out=0, t=None, compact_set=(-np.inf, np.inf)):
    inside = (x >= compact_set[0]) & (x <= compact_set[1])
    return np.mean(left_out_residuals(y, x, h, kernel, degree, leave_out, t)[inside] ** 2)


def local_nobs(x, points, h, kernel="gaussian"):
    return kernel_values(x - np.asarray(points)[:, None], h, kernel).sum(axis=1)


class Inference:
    """Errors and intervals at given bandwidths."""

    def __init__(self, y, x, h, xi, kernel="gaussian", degree=0, leave_out=0, t=None):
        self.y, self.x, self.h, self.xi, self.kernel, self.degree = y, x, h, xi, kernel, degree
        self.b, self.t = leave_out, np.arange(len(x)) if t is None else t
        self.apart = abs(self.t[:, None] - self.t)
        self.resid = y - fit(y, x, x, h, kernel, degree)
        self.resid_cv = left_out_residuals(y, x, h, kernel, degree, leave_out, t)
        self.correcting_degree = min(3 if degree else 2, len(set(x)) - 1)

    def variance(self, points):
        return fit(self.resid**2, self.x, points, self.xi, self.kernel)

    def level(self, residuals, points):
        return fit(residuals**2, self.x, points, self.xi, self.kernel, nearest=True)

    def covariance(self, cov_type="kt", maxlags=None, process=None):
        """The errors' covariance. `process` holds an autoregression's coefficients and variance."""
        if cov_type == "HAC":
            return np.outer(self.resid_cv, self.resid_cv) * np.maximum(
                1 - self.apart / (maxlags + 1), 0
            )
        noise = self.level(self.resid_cv, self.x)
        if process is None:
            return np.diag(noise)
        return (
            np.sqrt(np.outer(noise, noise))
            / noise.mean()
            * autocovariances(*process, self.apart.max())[self.apart]
        )

    def error(self, ell, **options):
        return errors(ell, self.covariance(**options))

    def asymptotic_error(self, points):
        k2, peak = CONSTANTS[self.kernel]
        return np.sqrt(
            self.variance(points) * k2 / (peak * local_nobs(self.x, points, self.h, self.kernel))
        )

    def frame(self, points, q, **options):
        """Columns of summary_frame, at points among the data, for the critical value q."""
        plain = matrix(self.x, points, self.h, self.kernel, self.degree)
        narrowed = self.h * 2 / 3 if self.degree == 2 else self.h
        corrected = matrix(self.x, points, narrowed, self.kernel, self.correcting_degree)
        centre, se = corrected @ self.y, self.error(corrected, **options)
        return {
            "mean": plain @ self.y,
            "mean_se": self.error(plain, **options),
            "mean_ci_lower": centre - q * se,
            "mean_ci_upper": centre + q * se,
            "mean_bc": centre,
            "mean_bc_se": se,
            "variance": self.variance(points),
            "local_nobs": local_nobs(self.x, points, self.h, self.kernel),
        }

    def variance_band(self, points, q):
        """The variance's error and limits, if the squared residuals are uncorrelated."""
        levels, squares, centre = self.variance(self.x), self.resid**2, self.variance(points)
        covariance = np.diag(levels**2 * np.var(squares / levels))
        limits = []
        for degree in (2, 0):
            ell = matrix(self.x, points, self.xi, self.kernel, degree)
            se = errors(ell, covariance)
            ratio = ell @ squares / centre
            gap = np.where(ratio > 1, np.log(np.maximum(ratio, 1)), ratio - 1)
            margin = q * se / np.maximum(ell @ squares, centre)
            limits += [gap - margin, gap + margin]
        return se, *(centre * np.exp(end(limits, axis=0)) for end in (np.min, np.max))


def errors(ell, covariance):
    return np.sqrt(((ell @ covariance) * ell).sum(axis=1))


def autocovariances(coefficients, variance, lags):
    """Those of an autoregression, from its moving-average form."""
    psi = np.zeros(lags + 20_000)
    psi[0] = 1
    for k in range(1, len(psi)):
        psi[k] = coefficients[:k] @ psi[max(k - len(coefficients), 0) : k][::-1]
    return variance * np.array([psi[k:] @ psi[: len(psi) - k] for k in range(lags + 1)])


def horizon_pairs(r, x, horizon):
    """The origins with a predictor and all of their returns, from series with NaN in the gaps."""
    origins = [
        t for t in range(len(r) - horizon) if np.isfinite(x[t] + r[t + 1 : t + 1 + horizon].sum())
    ]
    return (
        np.array([r[t + 1 : t + 1 + horizon].sum() for t in origins]),
        x[origins],
        np.array(origins),
    )


def overlap_errors(ell, r, x, origins, horizon):
    """Hodrick's error of the weights `ell`, and the one adjusted for the predictor's shocks."""
    pairs = [s for s in range(1, len(r)) if np.isfinite(r[s] + x[s] + x[s - 1])]
    design = np.column_stack([np.ones(len(pairs)), x[np.array(pairs) - 1]])
    outcomes = np.column_stack([r[pairs], x[pairs]])
    coefficients = np.linalg.lstsq(design, outcomes, rcond=None)[0]
    (b, rho), (u, v) = coefficients[1], (outcomes - design @ coefficients).T
    rho_tilde = min(1, rho + (1 + 3 * rho) / len(pairs))
    b_tilde = b + (u @ v) / (v @ v) * (rho_tilde - rho)

    a, c = np.zeros(len(r)), np.zeros(len(r))
    for weight, t in zip(ell, origins, strict=True):
        for j in range(1, horizon + 1):
            a[t + j] += weight
            c[t + j] += weight * sum(rho_tilde**k for k in range(horizon - j))
    used = sorted({t + j for t in origins for j in range(1, horizon + 1)})
    deviations, v_hat = np.zeros(len(r)), np.zeros(len(r))
    deviations[used] = r[used] - r[used].mean()
    u_hat = deviations.copy()
    u_hat[pairs], v_hat[pairs] = u, v
    return np.linalg.norm(a * deviations), np.linalg.norm(a * u_hat + b_tilde * c * v_hat)


def beta(x):
    lags = np.unique(np.geomspace(len(x) ** (1 / 3), len(x) ** (2 / 3), 12).round().astype(int))
    shares = [np.mean(abs(x[k:] - x[:-k]) <= np.diff(x).std()) for k in lags]
    return 1 + np.polyfit(np.log(lags), np.log(shares), 1)[0]


def product_kernel(x, at, bw, kinds, kernel="gaussian"):
    """The log of the product kernel. Kinds are c (continuous), u (unordered) and o (ordered)."""
    logs = np.zeros(len(x))
    for d, h, kind in zip((x - at).T, bw, kinds, strict=True):
        if kind != "c":
            logs += (np.log(h) if h else -1e6) * (abs(d) if kind == "o" else d != 0)
        elif kernel == "gaussian":
            logs -= (d / h) ** 2 / 2
        else:
            with np.errstate(divide="ignore"):
                logs += np.log(kernel_values(d, h, kernel))
    return logs


def product_weights(
    x, at, bw, kinds, kernel="gaussian", degree=0, keep=None, slope=None, shrink=True
):
    """The weights of the fit at one point, or of its slope in the regressor at position `slope`."""
    left_out, keep = keep is not None, np.ones(len(x), bool) if keep is None else keep
    logs = np.where(keep, product_kernel(x, at, bw, kinds, kernel), -np.inf)
    if kernel == "gaussian":
        k = np.where(logs >= logs.max() - 60, np.exp(logs - logs.max()), 0)
    else:
        k = np.exp(logs)
    if not k.any():
        if not left_out:
            return np.full(len(x), np.nan)
        logs = np.where(keep, product_kernel(x, at, bw, kinds), -np.inf)
        k, degree = 1.0 * (logs >= logs.max() * (1 + 1e-12)), 0
    p = (k / k.sum()).astype(np.longdouble)
    if slope is not None and degree == 0:
        u = (x[:, slope] - at[slope]) / bw[slope]
        rate = u
        if kernel != "gaussian":
            rate = -DERIVATIVES[kernel](u) / np.where(k > 0, PROFILES[kernel](u), np.inf)
        return (p * (rate - p @ rate) / bw[slope]).astype(float)

    axes = [j for j, kind in enumerate(kinds) if kind == "c"]
    units = np.minimum(bw, x.std(axis=0))
    u = (x - at).astype(np.longdouble) / np.where(units > 0, units, 1)
    flat = all(h == (np.inf if kind == "c" else 1) for h, kind in zip(bw, kinds, strict=True))
    done, factor, share = [], 0, 1
    for size in range(degree + 1):
        part = leverage = 0
        for term in itertools.combinations_with_replacement(axes, size):
            if len(set(term)) > 1 and (size == 3 or len(axes) > 4):
                continue
            if any(term.count(j) >= len(set(x[:, j])) for j in term):
                continue
            values = u[:, list(term)].prod(axis=1)
            ends, raw = np.array([size == 0, term == (slope,)], np.longdouble), p @ values**2
            for other, other_ends, norm in done:
                overlap = p @ (values * other) / norm
                values, ends = values - overlap * other, ends - overlap * other_ends
            norm, floor = p @ values**2, 1e-12 * raw + 1e-300
            leverage += (ends[0] ** 2 + ends[1] ** 2 * (size > 1)) / max(norm, floor)
            if norm > floor:
                done.append((values, ends, norm))
                part = part + values * ends[int(slope is not None)] / norm
        if size and shrink and not flat and leverage:
            share = min(share, 1 / (p @ p) / leverage)
        factor = factor + share * part
    return (p * factor / (1 if slope is None else units[slope])).astype(float)


def product_matrix(x, points, bw, kinds, kernel="gaussian", degree=0, **options):
    return np.array([product_weights(x, at, bw, kinds, kernel, degree, **options) for at in points])


def product_residuals(y, x, bw, kinds, kernel="gaussian", degree=0, leave_out=0, t=None):
    t = np.arange(len(x)) if t is None else t
    rows = [
        product_weights(x, at, bw, kinds, kernel, degree, abs(t - now) > leave_out)
        for at, now in zip(x, t, strict=True)
    ]
    return y - np.array(rows) @ y


def design_matrix(x, kinds):
    columns = [np.ones(len(x))]
    for column, kind in zip(x.T, kinds, strict=True):
        columns += [column] if kind == "c" else [column == level for level in np.unique(column)[1:]]
    return np.column_stack(columns)


def z_statistics(y, x, kinds, linear, leave_out=0, t=None):
    """Z at the four bandwidths, for each column of y."""
    t = np.arange(len(x)) if t is None else t
    design = design_matrix(x, kinds)[:, : None if linear else 1]
    e = y - design @ np.linalg.lstsq(design, y, rcond=None)[0]
    statistics = []
    for scale in (1, 1 / 2, 1 / 4, 1 / 8):
        bw = [
            scale * column.std() if kind == "c" else np.exp(-0.5 / scale**2)
            for column, kind in zip(x.T, kinds, strict=True)
        ]
        k = np.exp([product_kernel(x, at, bw, kinds) for at in x]) * (
            abs(t[:, None] - t) > leave_out
        )
        statistics.append(
            (e * (k @ e)).sum(axis=0) / np.sqrt(2 * (e**2 * (k**2 @ e**2)).sum(axis=0))
        )
    return np.array(statistics)


def ivx(r, x, horizon):
    """The IVX slopes and joint Wald statistic, by loops, for complete series."""
    y, before, after = r[1:], x[:-1], x[1:]
    n, lags = len(y), int(round(len(y) ** (1 / 3), 9))
    design = np.column_stack([np.ones(n), before])
    e = y - design @ np.linalg.lstsq(design, y, rcond=None)[0]
    u = after - before * (before * after).sum(axis=0) / (before**2).sum(axis=0)
    omega_uu, omega_eu = u.T @ u / n, u.T @ e / n
    for lag in range(1, lags + 1):
        weight = (1 - lag / (lags + 1)) / n
        omega_uu = omega_uu + weight * (u[lag:].T @ u[:-lag] + u[:-lag].T @ u[lag:])
        omega_eu = omega_eu + weight * u[lag:].T @ e[:-lag]
    z = np.zeros_like(before)
    for t in range(1, n):
        z[t] = (1 - n**-0.95) * z[t - 1] + x[t] - x[t - 1]
    m = n - horizon + 1
    y_k, x_k, z_k = (
        np.array([v[t : t + horizon].sum(axis=0) for t in range(m)]) for v in (y, before, z)
    )
    signal, variance = z[:m].T @ (y_k - y_k.mean()), e @ e / n
    rest = variance - omega_eu @ np.linalg.solve(omega_uu, omega_eu)
    middle = variance * z_k.T @ z_k - m * rest * np.outer(z_k.mean(axis=0), z_k.mean(axis=0))
    slopes = np.linalg.solve(z[:m].T @ (x_k - x_k.mean(axis=0)), signal)
    return slopes, signal @ np.linalg.solve(middle, signal)


def warp(x):
    """The coordinate of adaptive windows and its slope, for a sample without far outliers."""
    deciles = np.sort(x)[[len(x) // 10, -1 - len(x) // 10]]
    step = min(x.std(), np.ptp(deciles) / 1.28) / 10
    half = np.ceil(np.ptp(x) / 2 / step + 1.25)
    nodes = (x.min() + x.max()) / 2 + step * np.arange(-half, half + 1)
    counts = np.maximum(1 - abs(x - nodes[:, None]) / step, 0).sum(axis=1)
    apart = np.subtract.outer(*[np.arange(len(nodes))] * 2)
    density = (np.exp(-((apart / 4) ** 2) / 2) * (abs(apart) <= 16)) @ counts
    speeds = (density + 0.015 * density.max()) ** 0.55
    speeds /= np.exp(np.average(np.log(speeds), weights=counts))

    def slope(at):
        u = abs(np.subtract.outer(at, nodes)) / step
        return np.where(u < 0.5, 0.75 - u * u, np.maximum(1.5 - u, 0) ** 2 / 2) @ speeds

    def coordinate(points):
        knots = nodes + step / 2
        ends = [np.unique([x.min(), *knots[(knots > x.min()) & (knots < at)], at]) for at in points]
        return np.array(
            [
                sum(integrate.fixed_quad(slope, *pair, n=2)[0] for pair in itertools.pairwise(each))
                for each in ends
            ],
            float,
        )

    return coordinate, slope


def adaptive_matrix(x, points, h, kernel="gaussian", degree=0, w=None):
    """Adaptive weights: a fit in the new coordinate, above degree 0 of what the line leaves."""
    coordinate, _ = warp(x)
    local = matrix(
        coordinate(x), coordinate(np.clip(points, x.min(), x.max())), h, kernel, degree, w=w
    )
    if not degree:
        return local
    line = matrix(x, [*points, *x], np.inf, degree=1, w=w)
    return line[: len(points)] + local @ (np.eye(len(x)) - line[len(points) :])


def safe_variance(residuals, x, points, h):
    """Each window of squares is topped up with ten rows of a wider one, and that with the mean."""
    variance = np.mean(residuals**2)
    for width in (4 * h, h):
        k = kernel_values(x - np.asarray(points)[:, None], width, "gaussian")
        variance = (k @ residuals**2 + 10 * variance) / (k.sum(axis=1) + 10)
    return variance


def varying_matrix(z, by, points, at, h, degree=0):
    """Weights of one local regression on the columns of `by`, evaluated at the rows of `at`."""
    rows = []
    for z0, values in zip(points, at, strict=True):
        design = np.hstack([by * ((z - z0) ** power)[:, None] for power in range(degree + 1)])
        root = np.sqrt(kernel_values(z - z0, h, "gaussian"))
        rows.append(values @ np.linalg.pinv(design * root[:, None])[: by.shape[1]] * root)
    return np.array(rows)


def projection(design, w=None):
    root = np.ones(len(design)) if w is None else np.sqrt(w)
    return design @ np.linalg.pinv(design * root[:, None]) * root


def backfit_matrix(smoothers, lines, absorbed=None, w=None):
    """The additive smoother, from one linear system for all the curves."""
    n, count = len(smoothers[0]), len(smoothers)
    eye, ones = np.eye(n), np.ones((n, 1))
    leave = eye - projection(
        np.hstack([ones, *lines, *([] if absorbed is None else [absorbed])]), w
    )
    own = [
        (eye - projection(np.hstack([ones, line]), w)) @ each
        for each, line in zip(smoothers, lines, strict=True)
    ]
    system = np.block(
        [[(eye - own[a]) * (a == b) + own[a] @ leave for b in range(count)] for a in range(count)]
    )
    curves = np.linalg.solve(system, np.vstack([each @ leave for each in own]))
    return eye - leave @ (eye - curves.reshape(count, n, n).sum(axis=0))


def speckman(smoother, design, w=None):
    """The weights of the linear coefficients, and of the whole fit."""
    leave = np.eye(len(smoother)) - smoother
    root = np.ones(len(design)) if w is None else np.sqrt(w)
    coefficients = np.linalg.pinv(leave @ design * root[:, None]) * root @ leave
    return coefficients, smoother + leave @ design @ coefficients
