import json
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import methodlab
from methodlab import InputError
from methodlab.backend import running, submitting
from methodlab.backend.methods.n2m import arm, clouds, figures, poses, rollouts, scenes, training
from methodlab.backend.methods.n2m.collisions import under
from methodlab.backend.methods.n2m.poses import DEFAULT_CAMERA as CAMERA
from methodlab.backend.methods.n2m.settings import Robot
from methodlab.backend.store import runs

CLOUD = np.c_[np.random.default_rng(0).random((50, 3)), np.arange(150).reshape(50, 3) / 255 + 100 / 255]
BYTES = (CLOUD[:, 3:] * 255).round().astype(int)
QUICK = {"views": 8, "steps": 4, "batch": 4}


def rollout(number):
    scene = scenes.scene(np.random.default_rng(number))
    return rollouts.Rollout(
        str(number), scene.cloud[::3], np.r_[arm.nominal(scene), 0.3], scene.target, str(number)
    )


@pytest.fixture
def folder(tmp_path):
    rollouts.write(tmp_path / "rollouts", [rollout(n) for n in range(3)], CAMERA, "")
    return tmp_path / "rollouts"


def edit(folder, change):
    meta = json.loads((folder / "meta.json").read_text())
    change(meta)
    (folder / "meta.json").write_text(json.dumps(meta))


@pytest.mark.parametrize("encoding", ["binary", "binary_compressed"])
def test_a_pcd_keeps_positions_and_colours_and_damage_is_named(tmp_path, encoding):
    clouds.write(path := tmp_path / "a.pcd", many := np.repeat(CLOUD, 9, 0), encoding)
    assert f"DATA {encoding}\n".encode() in path.read_bytes() and clouds.read(path) == pytest.approx(
        many, abs=1e-6
    )
    path.write_bytes(path.read_bytes()[:-32])
    with pytest.raises(InputError, match="not a sound PCD"):
        clouds.read(path)


@pytest.mark.parametrize("colour", [str, lambda bits: repr(struct.unpack("f", struct.pack("I", bits))[0])])
def test_an_ascii_pcd_may_have_empty_rows_and_either_spelling_of_a_packed_colour(tmp_path, colour):
    rows = [
        f"{x} {y}\t{z} {colour(bits)} "
        for (x, y, z), bits in zip(CLOUD[:, :3], BYTES @ [65536, 256, 1], strict=True)
    ]
    header = "# .PCD\nVERSION .7\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\n"
    header += "WIDTH 51\nHEIGHT 1\nPOINTS 51\nDATA ascii\n"
    (tmp_path / "a.pcd").write_text(header + "\n".join([*rows, "nan nan nan 0"]), newline="\r\n")
    assert clouds.read(tmp_path / "a.pcd") == pytest.approx(CLOUD, abs=1e-6)


def test_ply_and_numpy_give_the_same_cloud(tmp_path):
    fields = "".join(
        f"property {each}\n"
        for each in ["float x", "float y", "float z", "uchar red", "uchar green", "uchar blue"]
    )
    rows = [(*xyz, *rgb) for xyz, rgb in zip(CLOUD[:, :3].tolist(), BYTES.tolist(), strict=True)]
    bodies = {
        "ascii": "".join(" ".join(map(str, row)) + "\n" for row in rows).encode(),
        "binary_little_endian": b"".join(struct.pack("<3f3B", *row) for row in rows),
        "binary_big_endian": b"".join(struct.pack(">3f3B", *row) for row in rows),
    }
    for kind, body in bodies.items():
        (tmp_path / "a.ply").write_bytes(
            f"ply\nformat {kind} 1.0\nelement vertex 50\n{fields}end_header\n".encode() + body
        )
        assert clouds.read(tmp_path / "a.ply") == pytest.approx(CLOUD, abs=1e-6)
    np.save(tmp_path / "a.npy", np.c_[CLOUD[:, :3] * 2000, BYTES])
    assert clouds.read(tmp_path / "a.npy", 0.0005) == pytest.approx(CLOUD, abs=1e-6)
    with pytest.raises(InputError, match="millimetres"):
        clouds.read(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m["episodes"][1].update(pose=[-450, 300, 0, 0.3]), "rollout 1 is .* millimetres"),
        (lambda m: m["episodes"][1].update(pose=[-0.4, 0, 90, 0.3]), "degrees"),
        (lambda m: m["episodes"][1].update(pose=[-0.4, 0, 0]), "torso height"),
        (lambda m: m["episodes"][1].update(file_path="../../etc/hosts"), "not one of the files"),
        (
            lambda m: m["episodes"][1].update(object_position=[0, 0, 6]),
            "rollout 1, the camera sees the object from none",
        ),
        (lambda m: m["meta"]["T_base_to_cam"][2].__setitem__(3, 1640), "millimetres"),
        (lambda m: m["meta"]["T_base_to_cam"][2].__setitem__(0, 1), "must be a rotation"),
        (lambda m: [each.update(file_path="pcl/0.pcd") for each in m["episodes"]], "two different clouds"),
    ],
)
def test_a_faulty_rollout_is_named(folder, change, cause):
    edit(folder, change)
    with pytest.raises(InputError, match=cause):
        methodlab.run("n2m.train", "smoke", rollouts=folder, **QUICK)


def test_a_scene_with_no_free_pose_and_a_cloud_in_the_cameras_frame_are_named(folder):
    with pytest.raises(InputError, match="no free pose"):
        methodlab.run("n2m.train", "smoke", rollouts=folder, floor=0, length=5, width=5)
    cloud = poses.points_in(np.array([-2.0, 0, 0]), rollout(0).cloud)
    clouds.write(folder / "pcl/0.pcd", np.c_[CAMERA.seen(cloud), cloud[:, 3:]])
    with pytest.raises(InputError, match="camera's frame"):
        methodlab.run("n2m.train", "smoke", rollouts=folder)


def test_a_scene_stays_on_one_side_of_the_split():
    found = [replace(rollout(0), scene=str(n % 4)) for n in range(12)]
    for seed in range(5):
        first, second = ({each.scene for each in part} for part in training.divided(found, 0.3, seed))
        assert (len(first), len(second)) == (3, 1) and not first & second


def test_your_rollouts_give_errors_but_no_success_rate_and_a_run_resumes(folder, cancel_at):
    edit(
        folder, lambda m: m["episodes"].append({"file_path": "gone.pcd", "pose": [0, 0, 0], "success": False})
    )
    whole = methodlab.run("n2m.train", "smoke", rollouts=folder, save_views=True, **QUICK)
    assert "success_rate" not in whole.metrics["n2m"] and "1 failed rollout" in whole.warnings[0]
    assert np.load(whole.artifacts["views"])["labels"].shape == (16, 4)
    cancel_at(lambda state: state["stage"] == "n2m" and state["state"]["step"] == 2)
    assert methodlab.run("n2m.train", "smoke", rollouts=folder, **QUICK).status == "cancelled"
    resumed = running.work_on(submitting.retry(runs.latest()[0].id).id)
    assert resumed.metrics["n2m"]["nll"]["value"] == pytest.approx(
        whole.metrics["n2m"]["nll"]["value"], abs=1e-4
    )


def test_the_simulated_arm_is_learned_and_its_poses_are_free(tmp_path):
    run = methodlab.run("n2m.train", "smoke", steps=80)
    error = {arm: own["position_error"]["value"] for arm, own in run.metrics.items()}
    assert error["n2m"] < 0.3 < error["stay"] and run.metrics["oracle"]["success_rate"]["value"] == 1
    assert len(figures.measured(run)) == 3

    made = methodlab.run("n2m.predict", model=run.artifacts["model"], cloud=run.artifacts["view"], poses=50)
    report, cloud = (
        json.loads(Path(made.artifacts["poses"]).read_text()),
        clouds.read(Path(run.artifacts["view"])),
    )
    found = np.array([[each[name] for name in ("x", "y", "theta")] for each in report["poses"]])
    assert (
        not under(Robot(), found, cloud[cloud[:, 2] > 0.05]).any() and len(figures.poses(made)[0].data) > 10
    )
    assert (np.diff([each["log_density"] for each in report["poses"]]) <= 0).all()

    predictor, seen = methodlab.PosePredictor(run.artifacts["model"]), np.c_[CAMERA.seen(cloud), cloud[:, 3:]]
    assert predictor.predict(cloud, poses=50) == report
    assert predictor.predict(seen, frame="camera")["poses"][0]["x"] == pytest.approx(found[0, 0], abs=0.15)
    with pytest.raises(InputError, match="Set frame to camera"):
        predictor.predict(seen)
    x, y = np.mgrid[-6:6:0.06, -6:6:0.06].reshape(2, -1)
    np.save(tmp_path / "full.npy", np.c_[x, y, np.ones_like(x)])
    with pytest.raises(InputError, match="no valid pose"):
        methodlab.run("n2m.predict", model=run.artifacts["model"], cloud=tmp_path / "full.npy")


def test_a_model_of_format_1_still_finds_the_pose():
    own, base = rollout(7), np.array([-1.5, 0, 0])
    predictor = methodlab.PosePredictor(Path(__file__).parent.parent / "formats" / "n2m-model-1.safetensors")
    best = predictor.predict(poses.points_in(base, own.cloud))["poses"][0]
    assert [best["x"], best["y"]] == pytest.approx(poses.relative(base, own.pose)[:2], abs=0.25)
