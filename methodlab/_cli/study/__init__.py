"""`methodlab study ...`: the LILO loop from a terminal. Each command is one call to `methodlab.Study`."""

from . import amending, loop, reporting
from .shared import app

__all__ = ["amending", "app", "loop", "reporting"]
