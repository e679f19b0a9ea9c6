"""Indoor thermal comfort after ISO 7730. Temperatures are in °C and air speeds in m/s."""

from __future__ import annotations

import numpy as np

_WATTS_PER_MET = 58.15  # W/m²
_INSULATION_PER_CLO = 0.155  # m²K/W
_BISECTIONS = 40


def predicted_mean_vote(
    air: np.ndarray, radiant: np.ndarray, humidity: np.ndarray, speed: np.ndarray, met: float, clo: float
) -> np.ndarray:
    """PMV, from −3 (cold) to +3 (hot), of people doing no external work. Humidity is relative, in %."""
    metabolism = met * _WATTS_PER_MET
    insulation = clo * _INSULATION_PER_CLO
    area = 1.0 + 1.29 * insulation if insulation <= 0.078 else 1.05 + 0.645 * insulation
    vapour = humidity * 10.0 * np.exp(16.6536 - 4030.183 / (air + 235.0))  # Pa
    skin = 35.7 - 0.028 * metabolism

    def dry_loss(surface: np.ndarray) -> np.ndarray:
        radiation = 3.96e-8 * ((surface + 273.0) ** 4 - (radiant + 273.0) ** 4)
        transfer = np.maximum(2.38 * np.abs(surface - air) ** 0.25, 12.1 * np.sqrt(speed))
        return area * (radiation + transfer * (surface - air))

    # The clothing's surface settles where the heat passing through it equals the heat leaving it. That
    # lies between the skin and the surroundings, and bisection cannot oscillate as plain iteration does.
    low = np.minimum(np.minimum(air, radiant), skin)
    high = np.maximum(np.maximum(air, radiant), skin)
    for _ in range(_BISECTIONS):
        surface = (low + high) / 2
        too_warm = surface > skin - insulation * dry_loss(surface)
        low, high = np.where(too_warm, low, surface), np.where(too_warm, surface, high)

    diffusion = 3.05e-3 * (5733.0 - 6.99 * metabolism - vapour)
    sweating = 0.42 * max(metabolism - _WATTS_PER_MET, 0.0)
    breathing = metabolism * (1.7e-5 * (5867.0 - vapour) + 0.0014 * (34.0 - air))
    surplus = metabolism - diffusion - sweating - breathing - dry_loss((low + high) / 2)
    return (0.303 * np.exp(-0.036 * metabolism) + 0.028) * surplus


def percent_dissatisfied(vote: np.ndarray) -> np.ndarray:
    """PPD: the share of people too warm or too cold at a mean vote. It is never below 5%."""
    return 100.0 - 95.0 * np.exp(-0.03353 * vote**4 - 0.2179 * vote**2)


def draught_rate(air: np.ndarray, speed: np.ndarray, turbulence: np.ndarray) -> np.ndarray:
    """DR: the share of people bothered by draught, in %. Turbulence intensity is a fraction."""
    rate = (34.0 - air) * np.maximum(speed - 0.05, 0.0) ** 0.62 * (37.0 * speed * turbulence + 3.14)
    return np.clip(rate, 0.0, 100.0)


def room(x: np.ndarray, met: float, clo: float) -> np.ndarray:
    """Settings `n x 8` to outcomes `n x 5`: PPD, DR and the last three settings unchanged."""
    air, radiant, humidity, speed, turbulence, vertical, asymmetry, floor = x.T
    dissatisfied = percent_dissatisfied(predicted_mean_vote(air, radiant, humidity, speed, met, clo))
    return np.stack([dissatisfied, draught_rate(air, speed, turbulence), vertical, asymmetry, floor], axis=-1)
