import numpy as np
import pytest

import methodlab
from methodlab.backend.files.exports import csv_bytes

HEADER = ["age", "dose", "ward", "name", "sick"]
QUICK = {
    "label": "sick",
    "ranges": {"age": [18, 90], "dose": [-5, 5]},
    "steps": 5,
    "plain_steps": 5,
    "width": 4,
    "baselines": False,
}


def patients(count=60, seed=0):
    """Invented rows. The dose and the ward decide the label."""
    rng = np.random.default_rng(seed)
    ages, doses = rng.integers(18, 90, count), rng.uniform(-5, 5, count).round(2)
    wards = rng.choice(["east", "west", "north"], count)
    return [
        [int(age), float(dose), str(ward), f"person{i}", "Yes" if dose + 4 * (ward == "east") > 1 else "No"]
        for i, (age, dose, ward) in enumerate(zip(ages, doses, wards, strict=True))
    ]


@pytest.fixture
def written(tmp_path):
    def write(rows=None, name="clinic.csv", header=HEADER):
        (tmp_path / name).write_bytes(csv_bytes(header, patients() if rows is None else rows))
        return tmp_path / name

    return write


@pytest.fixture
def train(written):
    return lambda table=None, **more: methodlab.run("kan.train", table=table or written(), **QUICK | more)
