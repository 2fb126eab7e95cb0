"""Prints the polynomials of the float32 special functions, for cpp/backend/cpu/simd, glsl/ and wgsl/."""

import mpmath as mp
import numpy as np

mp.mp.dps = 60


def fit(name, function, low, high, degree, constant=None):
    """Minimises the largest relative error, by Lawson's reweighted least squares. `constant` fixes the value at 0."""
    points = (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(200) + 0.5) / 200)
    values = np.array([float(function(mp.mpf(point))) for point in points])
    coefficients = [] if constant is None else [np.float32(constant)]
    powers = np.vander(points, degree + 1, increasing=True) / values[:, None]
    # Each coefficient is rounded in turn, and the later ones make up for that.
    while (known := len(coefficients)) <= degree:
        rest = 1 - powers[:, :known] @ np.array(coefficients, dtype=float)
        norms = np.linalg.norm(powers[:, known:], axis=0)
        free, weights = powers[:, known:] / norms, np.ones(len(points))
        for _ in range(100):
            solution = np.linalg.lstsq(free * weights[:, None], rest * weights, rcond=None)[0]
            weights *= np.sqrt(np.abs(free @ solution - rest))
            weights /= weights.max()
        coefficients.append(np.float32(solution[0] / norms[0]))
    error = np.abs(powers @ np.array(coefficients, dtype=float) - 1).max()
    print(f"{name}, within {error:.1e}:", ", ".join(str(each) for each in coefficients))


def erfinv_ratio(w):
    y = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(y) / y


def digamma_ratio(x):
    return mp.digamma(x) * x * (x + 1) / (x - mp.findroot(mp.digamma, 1.5))


def scaled_bessel(order):
    return lambda t: mp.besseli(order, 1 / t) * mp.exp(-1 / t) / mp.sqrt(t)


def temme_series(count):
    """The Taylor coefficients of eta / u, where eta^2 / 2 = u - log(1 + u). They follow from u u' = eta (1 + u)."""
    u = [0, mp.mpf(1)]
    for n in range(2, count + 2):
        u.append(u[n - 1] / (n + 1) - sum(u[k] * u[n + 1 - k] for k in range(2, n)) / 2)
    ratio = [mp.mpf(1)]
    for n in range(1, count + 1):
        ratio.append(-sum(u[k + 1] * ratio[n - k] for k in range(1, n + 1)))
    return ratio[1:]


fit("lgamma(2 + t) / t", lambda t: mp.loggamma(2 + t) / t, -0.5, 0.5, 8)
fit("digamma(x) x (x + 1) / (x - root), at t = x - 1", lambda t: digamma_ratio(t + 1), -1, 2, 9)
fit("sin(pi r) / (pi r), at t = r^2", lambda t: mp.sincpi(mp.sqrt(t)), 0, 0.25, 4, 1)
fit("erfinv(y) / y, at t = w - 2, where w = -log(1 - y^2)", lambda t: erfinv_ratio(t + 2), -2, 2, 8)
fit("the same, at t = sqrt(w) - 3", lambda t: erfinv_ratio((t + 3) ** 2), -1, 1, 9)
fit("the same over sqrt(w), at t = 1 / sqrt(w)", lambda t: erfinv_ratio(t**-2) * t, 0.098, 0.25, 6)
fit("i0(x), at t = x^2 / 64", lambda t: mp.besseli(0, 8 * mp.sqrt(t)), 0, 1, 9, 1)
fit("i1(x) / x, at t = x^2 / 64", lambda t: mp.besseli(1, 8 * mp.sqrt(t)) / (8 * mp.sqrt(t)), 0, 1, 8, 0.5)
fit("i0e(x) sqrt(x), at t = 1 / x", scaled_bessel(0), 0, 0.125, 4)
fit("i1e(x) sqrt(x), at t = 1 / x", scaled_bessel(1), 0, 0.125, 4)
print("Temme's series:", ", ".join(mp.nstr(each, 17) for each in temme_series(16)))
