"""The paper's figures (arXiv 2604.07821), as a third-party summary gives them. None is our measurement."""

from __future__ import annotations

from typing import NamedTuple

#: The paper's perfect play, which has instant delivery.
CEILING = 204.0


class Published(NamedTuple):
    """Rates are percentages. The last two are shares of the ceiling, where the summary gives them."""

    model: str
    tasks: float
    messages_per_task: float
    gini: float
    response_rate: float
    pipeline_efficiency: float
    auto_request: float | None = None
    auto_fulfil: float | None = None


TABLE = (
    Published("Perfect play", CEILING, 7.7, 0.017, 100, 100),
    Published("Gemini-2.5-Pro", 161.0, 3.1, 0.035, 108.1, 99.8, 99.1, 89.2),
    Published("Claude Sonnet 4", 132.0, 3.5, 0.078, 87.7, 89.7),
    Published("o3-mini", 102.8, 4.4, 0.075, 94.6, 95.4, 17.2, 92.1),
    Published("DeepSeek-R1", 93.5, 10.3, 0.110, 52.0, 89.6),
    Published("GPT-5-mini", 78.7, 10.6, 0.133, 45.4, 95.1, 18.6, 95.3),
    Published("Gemini-2.5-Flash", 62.2, 5.0, 0.217, 65.9, 67.9),
    Published("o3", 34.4, 29.0, 0.206, 60.1, 44.6, 15.2, 94.9),
    Published("GPT-4.1-mini", 11.8, 24.0, 0.443, 77.0, 11.0, 30.1, 14.4),
)
