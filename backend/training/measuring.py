"""Means over sampled outputs. One prompt's outputs are alike, so intervals resample whole prompts."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from .. import intervals
from ..experiment import Metric


def by_prompt(values: intervals.Values | pd.Series, groups: Sequence[Hashable] | pd.Series) -> pd.Series:
    """Each prompt's mean. NaN values are left out."""
    return pd.Series(np.asarray(values, float)).groupby(np.asarray(groups)).mean()


def mean(prompts: pd.Series) -> Metric:
    """Of `by_prompt`, or of the difference of two, which pairs them."""
    known = prompts.dropna().to_numpy()
    return intervals.resampled(lambda rows: known[rows].mean(), range(len(known)))


def share(hits: pd.Series, groups: pd.Series) -> Metric:
    """Never narrower than Wilson's interval, since a bootstrap has no width where nothing was hit."""
    found, least = mean(by_prompt(hits, groups)), intervals.share(hits.dropna().to_numpy(float))
    if found.low is None or found.high is None or least.low is None or least.high is None:
        return found
    return Metric(value=found.value, low=min(found.low, least.low), high=max(found.high, least.high))


def lead(difference: Metric, other: str) -> str:
    """`intervals.lead` for what is not a share."""
    value, low, high = difference.value or 0, difference.low, difference.high
    if low is None or high is None:
        return f"differs from {other} by {value:+.3f}, on too few prompts to tell"
    if low <= 0 <= high:
        return f"ties with {other} ({value:+.3f}, {low:+.3f} to {high:+.3f})"
    return f"is {abs(value):.3f} {'above' if value > 0 else 'below'} {other} ({low:+.3f} to {high:+.3f})"
