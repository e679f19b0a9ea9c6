"""Success and error by arm, the policy's own map, and ranked poses over their cloud."""

from __future__ import annotations

import numpy as np
from plotly.graph_objects import Figure

from ...plotting import COLOURS, GREY, styled
from ...run_figures import by_arm, estimates
from ...store.rows import Run
from .poses import absolute
from .settings import Robot


def measured(run: Run) -> list[Figure]:
    errors = estimates(list(run.metrics), {"error": [own["position_error"] for own in run.metrics.values()]})
    found = [styled(errors, " ", "metres from the successful pose", 300).update_layout(showlegend=False)]
    if grid := run.data.get("map"):
        rates = by_arm(run.metrics, {"success_rate": "success"}, "the policy succeeds")
        where = Figure().add_heatmap(
            x=grid["y"],
            y=grid["x"],
            z=grid["rates"],
            colorscale="Blues",
            zmin=0,
            zmax=1,
            colorbar_tickformat=".0%",
        )
        where.add_scatter(x=[0], y=[0], mode="markers+text", text=["target"], textposition="middle right")
        styled(where, "metres to the target's left", "metres ahead", 360).update_traces(
            marker_size=14, selector=1
        )
        where.update_layout(title="Where the learned policy succeeds").update_xaxes(autorange="reversed")
        found = [rates.update_layout(showlegend=False), *found, where.update_yaxes(scaleanchor="x")]
    return found


def _outline(robot: Robot, pose: np.ndarray) -> np.ndarray:
    """The footprint, with a nose that shows the heading."""
    front, back, side = robot.ahead * robot.length, (robot.ahead - 1) * robot.length, robot.width / 2
    corners = [(front, side), (back, side), (back, -side), (front, -side), (front + 0.12, 0), (front, side)]
    return absolute(pose, np.c_[corners, np.zeros(len(corners))])[:, :2]


def poses(run: Run) -> list[Figure]:
    cloud, robot, figure = np.array(run.data["cloud"]), Robot(**run.data["robot"]), Figure()
    colours = [f"rgb({r},{g},{b})" for r, g, b in (cloud[:, 3:] * 255).astype(int)]
    x, y, z = cloud[:, :3].T
    figure.add_scatter3d(
        x=x, y=y, z=z, mode="markers", marker={"size": 2, "color": colours}, showlegend=False
    )

    def draw(points: np.ndarray, name: str, colour: str, width: int) -> None:
        x, y, line = points[:, 0], points[:, 1], {"color": colour, "width": width}
        figure.add_scatter3d(x=x, y=y, z=np.full(len(x), 0.03), mode="lines", name=name, line=line)

    draw(_outline(robot, np.zeros(3)), "the robot now", GREY, 6)
    for rank, each in enumerate(run.data["poses"], 1):
        outline = _outline(robot, np.array([each["x"], each["y"], each["theta"]]))
        draw(outline, f"pose {rank}", COLOURS[0 if rank == 1 else 4], 9 if rank == 1 else 3)
    turn = np.linspace(0, 2 * np.pi, 40)
    for part in run.data["mixture"]:
        root = np.linalg.cholesky(np.array(part["covariance"])[:2, :2])
        ellipse = part["mean"][:2] + 2.448 * np.c_[np.cos(turn), np.sin(turn)] @ root.T
        draw(ellipse, f"the model's 95% region, weight {part['weight']:.2f}", COLOURS[1], 6)
    scene = {"aspectmode": "data", "camera_eye": {"x": -1.5, "y": -0.5, "z": 1.2}}
    titles = {"xaxis_title": "ahead (m)", "yaxis_title": "left (m)", "zaxis_title": "up (m)"}
    return [styled(figure, height=560).update_layout(scene=scene | titles)]
