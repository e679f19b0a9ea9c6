"""Closed-form test functions from settings `n x d`, in their own units, to outcomes `n x m`."""

from __future__ import annotations

import numpy as np

_VEHICLE_BEST = np.array([1661.9, 6.2136, 0.042879])
_VEHICLE_WORST = np.array([1704.0, 11.708, 0.26192])
_CAB_BEST = np.array([16.48, 0.35, 0.18, 0.16, 0.28, 20.25, 22.5, 28.05, 3.1, 7.88, 11.21])
_CAB_WORST = np.array([45.23, 1.23, 0.34, 0.27, 0.59, 38.23, 42.02, 48.19, 5.07, 11.98, 18.4])


def dtlz2(x: np.ndarray) -> np.ndarray:
    """Four outcomes on a sphere: three settings are angles, and the others set the radius."""
    radius = 1.0 + ((x[:, 3:] - 0.5) ** 2).sum(axis=1, keepdims=True)
    c1, c2, c3 = np.cos(np.pi / 2 * x[:, :3]).T
    s1, s2, s3 = np.sin(np.pi / 2 * x[:, :3]).T
    return radius * np.stack([c1 * c2 * c3, c1 * c2 * s3, c1 * s2, s1], axis=-1)


def frontal_crash(x: np.ndarray) -> np.ndarray:
    """Mass, cabin acceleration and toe-board intrusion for five thicknesses: BoTorch's `VehicleSafety`."""
    x1, x2, x3, x4, x5 = x.T
    mass = 1640.2823 + x @ np.array([2.3573285, 2.3220035, 4.5688768, 7.7213633, 4.4559504])
    acceleration = (
        6.5856
        + x1 * (1.15 - 0.1106 * x1 - 0.3695 * x4 + 0.0861 * x5)
        + x2 * (-1.0427 + 0.3628 * x4)
        + x3 * (0.9738 - 0.3437 * x3)
        + x4 * (0.8364 + 0.1764 * x4)
    )
    intrusion = (
        -0.0551
        + x1 * (0.0181 - 0.0073 * x2)
        + x2 * (0.1024 - 0.0241 * x2 + 0.024 * x3 - 0.0118 * x4)
        + x3 * (0.0421 - 0.0204 * x4 - 0.008 * x5)
        + 0.0109 * x4**2
    )
    return np.stack([mass, acceleration, intrusion], axis=-1)


def vehicle(x: np.ndarray) -> np.ndarray:
    """`frontal_crash` as reductions: about 0 for the worst design and about 1 for the best."""
    return (_VEHICLE_WORST - frontal_crash(x)) / (_VEHICLE_WORST - _VEHICLE_BEST)


def car_cab(x: np.ndarray) -> np.ndarray:
    """Weight and ten side-impact measures for seven thicknesses, as reductions: higher is better."""
    x1, x2, x3, x4, x5, x6, x7 = x.T
    r, s = 0.345, 0.192  # material constants, held fixed
    weight = 1.98 + x @ np.array([4.9, 6.67, 6.98, 4.01, 1.75, 0.00001, 2.73])
    abdomen = 1.16 - 0.3717 * x2 * x4 - 0.484 * s * x3
    chest = [
        0.261 - 0.0159 * x1 * x2 - 0.188 * r * x1 - 0.019 * x2 * x7 + 0.0144 * x3 * x5 + 0.08045 * s * x6,
        0.214
        + x5 * (0.00817 - 0.00364 * x6)
        - x1 * (0.131 * r + 0.0704 * s)
        + x2 * (0.03099 * x6 - 0.018 * x7 - 0.018 * x2)
        + x3 * (0.0208 * r + 0.121 * s),
        0.74 - 0.61 * x2 - 0.163 * r * x3 - 0.166 * s * x7 + 0.227 * x2**2,
    ]
    ribs = [
        28.98 + 3.818 * x3 - 4.2 * x1 * x2 + 6.63 * s * x6 - 7.77 * r * x7,
        33.86 + 2.95 * x3 - 5.057 * x1 * x2 - 11.0 * r * x2 - 9.98 * r * x7 + 22.0 * r * s,
        46.36 - 9.9 * x2 - 12.9 * r * x1,
    ]
    pelvis = 4.72 - 0.5 * x4 - 0.19 * x2 * x3
    pillar = 10.58 - 0.674 * x1 * x2 - 1.95 * r * x2
    door = 16.45 - 0.489 * x3 * x7 - 0.843 * x5 * x6
    raw = np.stack([weight, abdomen, *chest, *ribs, pelvis, pillar, door], axis=-1)
    return (_CAB_WORST - raw) / (_CAB_WORST - _CAB_BEST)
