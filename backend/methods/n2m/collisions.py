"""Whether the robot's footprint is free. Space that no point shows counts as free."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from .clouds import VOXEL, thinned
from .settings import Robot

#: A point whose second neighbour is further, in metres, is a stray.
_STRAY = 0.1
_POSES = 128


def under(robot: Robot, poses: np.ndarray, points: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """For each pose, whether any point lies within its footprint."""
    found = []
    for part in np.split(poses.astype(np.float32), range(_POSES, len(poses), _POSES)):
        x, y = points[:, 0] - part[:, :1], points[:, 1] - part[:, 1:2]
        cos, sin = np.cos(part[:, 2:3]), np.sin(part[:, 2:3])
        along = np.abs(cos * x + sin * y - (robot.ahead - 0.5) * robot.length) <= robot.length / 2 + margin
        found.append((along & (np.abs(cos * y - sin * x) <= robot.width / 2 + margin)).any(1))
    return np.concatenate(found)


class Obstacles:
    def __init__(self, cloud: np.ndarray, robot: Robot) -> None:
        solid = thinned(cloud[(cloud[:, 2] > robot.floor) & (cloud[:, 2] <= robot.ceiling), :3])
        if len(solid) > 3:
            tree = KDTree(solid, balanced_tree=False, compact_nodes=False)
            strays = np.isinf(tree.query(solid, [3], distance_upper_bound=_STRAY)[0][:, 0])
            solid = solid[~strays] if strays.mean() < 0.05 else solid  # a sparse cloud would be erased
        self.robot, self._cells = robot, thinned(solid, 2)

    def hit(self, poses: np.ndarray) -> np.ndarray:
        """The margin covers the points that thinning took away."""
        return under(self.robot, poses, self._cells, 1.5 * VOXEL)
