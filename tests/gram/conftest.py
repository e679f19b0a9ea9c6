import json

import pytest
import torch

from methodlab.backend.methods.gram import example, networks
from methodlab.backend.methods.gram.settings import Train
from methodlab.backend.models.threads import limited

TINY = {
    "topics": ["astronomy", "cooking"],
    "layers": 2,
    "width": 16,
    "heads": 2,
    "core_width": 24,
    "module_width": 8,
    "vocabulary": 300,
    "steps": 12,
    "batch": 16,
    "context": 16,
    "baselines": ["dense", "filtered", "unlearned"],
    "unlearn_steps": 2,
    "relearn_steps": 1,
    "score_tokens": 256,
}


@pytest.fixture(autouse=True)
def one_thread():
    """Networks this small only lose time to a second."""
    with limited(1):
        yield


def notes(each=20, labels=("astronomy", "cooking", "music")):
    return [row for row in example.rows(each) if row["label"] in labels]


@pytest.fixture
def write(tmp_path):
    def written(rows, name="corpus.jsonl"):
        (file := tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return file

    return written


@pytest.fixture
def network():
    return networks.build(Train(**TINY), None, 300, 2, seed=0)


def batch(seed):
    return torch.randint(256, (2, 9), generator=torch.Generator().manual_seed(seed))
