"""Each reader is given a good sample with seeded damage. It may read it or refuse it, and nothing else."""

import io
import json
import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save

from methodlab import InputError, Router
from methodlab.backend import sweeps
from methodlab.backend.files import arrays, bundles, configs, numbers, tables
from methodlab.backend.methods.dove import codebook
from methodlab.backend.methods.genleaf import netlists
from methodlab.backend.methods.kan import release
from methodlab.backend.methods.lilo.reading import quantities
from methodlab.backend.methods.n2m import clouds
from methodlab.backend.methods.proofs import transcripts
from methodlab.backend.methods.trace import policies

KEPT = Path(__file__).parent / "formats"
TRIES = int(os.environ.get("FUZZ_TRIES", 100))
ODD = [
    *b'-1 0 1e999 NaN null true [] {} [[]] "" "x" " \\ ( ) , : ; * + % \xff \x00 \xc2\xb2 "\\ud800"'.split(),
    *(b"", b"\n", b"9" * 25, b"9" * 400, b"9" * 5000, b"[" * 3000),
]


def damaged(sample, rng):
    pieces = re.findall(rb'"[^"\n]{0,40}"|[\w.+-]+|.', sample, re.DOTALL)
    words = [n for n, piece in enumerate(pieces) if piece[:1] == b'"' or piece[-1:].isalnum()]
    for _ in range(rng.choice([1, 1, 2])):
        among = rng.choice([words, words[:60], range(len(pieces))])
        pieces[rng.choice(among)] = rng.choice(rng.choice([ODD, ODD, pieces]))
    whole = b"".join(pieces)
    return whole[: rng.randrange(len(whole) + 1)] if rng.random() < 0.05 else whole


def written(write, *values, **named):
    write(file := io.BytesIO(), *values, **named)
    return file.getvalue()


def typed(read):
    return lambda path: read(path.read_text("utf-8", "replace"))


def route(path):
    router = Router.load(path)
    return router.choose("q1")


def cells(path):
    table = tables.read_table(path)
    return [table.texts(name) for name in table.columns], list(map(table.is_numeric, table.columns))


POINTS = np.random.default_rng(0).random((200, 6)).round(2)
ROWS = "".join(" ".join(map(str, row[:3])) + " 1 2 3\n" for row in POINTS)
PLY = "ply\nformat ascii 1.0\nelement vertex 200\n{}{}end_header\n".format(
    *(
        "".join(f"property {kind} {each}\n" for each in names)
        for kind, names in [("float", "xyz"), ("uchar", ["red", "green", "blue"])]
    )
)
ORIGIN = {
    "embedder": "e",
    "fingerprint": [0, 1],
    "extractor": "builtin",
    "extractor_version": 1,
    "mask_names": True,
}
BOOK = {"kind": "dove-codebook", "methodlab_format": 1, "temperature": 0.1, "origin": ORIGIN} | {
    "codes": [{"name": name, "size": 2, "centroid": [0.5, 0.1], "parts": [[1, 0]]} for name in "ab"]
}
CHAT = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Tea?"}]
SPICE = (
    b".subckt inv a y vdd vss\nm1 y a vdd vdd pmos w=1u l=0.1u\nm2 y a vss vss nmos\n+ w=1u l=0.1u\n.ends\n"
)
READERS = {
    "table.csv": (cells, b'size (kB);kind;when\n1,5;"a;b";2020-01-02\n2;c;\n1.234,5;d;50%\n'),
    "table.jsonl": (cells, b"\n".join([json.dumps({"messages": CHAT, "score": 1.5}).encode()] * 3)),
    "table.json": (cells, b'{"columns": ["a", "b"], "index": [0, 1], "data": [[1, "x"], [2.5, null]]}'),
    "config.json": (configs.read_config, b'{"steps": 3, "arms": ["a", "b"], "columns": {"x": "y"}}'),
    "config.yaml": (configs.read_config, b"steps: 3\nday: 2020-01-02\narms: [a, b]\nown:\n  x: y\n"),
    "arrays.npz": (arrays.read_arrays, written(np.savez, a=np.eye(2))),
    "arrays.safetensors": (arrays.read_arrays, save({"a": np.eye(2)})),
    "bundle.zip": (lambda path: bundles.files(path, path.parent), written(np.savez_compressed, a=np.eye(2))),
    "array.npy": (arrays.read_array, written(np.save, np.eye(2))),
    "cloud.ply": (clouds.read, (PLY + ROWS).encode()),
    "cloud.npy": (clouds.read, written(np.save, POINTS)),
    "cell.sp": (lambda path: netlists.read(path, path.parent), SPICE),
    "codebook.json": (codebook.read_codebook, json.dumps(BOOK).encode()),
    "kan.json": (
        lambda path: release.statement(release.read_model(path)),
        (KEPT / "kan-model-1.json").read_bytes(),
    ),
    "policy.json": (route, (KEPT / "uniscale-policy-1.json").read_bytes()),
    "proof.json": (transcripts.read, (KEPT / "transcript-1.json").read_bytes()),
    "number": (typed(lambda text: numbers.parse_number(text, "kg")), b"1 234,5 kg"),
    "grid": (typed(sweeps.parse_values), b'1, 2.5, "a, b", [3]'),
    "remark": (typed(quantities.quantities), b"From 1,200 to 3.5e3 kg/m3, twenty one %, or 1/2 a cm."),
    "policy": (
        typed(lambda text: policies.Rules.of(text).broken("Thank you, 3 times.")),
        b'Use at most 20 words. Never say "thank you" or "duh". Always start with "Hi".',
    ),
}


@pytest.mark.parametrize("name", READERS)
def test_damaged_input_is_read_or_refused_with_a_cause(name, tmp_path):
    (read, sample), file, rng = READERS[name], tmp_path / name, random.Random(name)
    file.write_bytes(sample)
    assert read(file) is not None
    crashes = {}
    for _ in range(TRIES):
        file.write_bytes(content := damaged(sample, rng))
        try:
            read(file)
        except InputError as error:
            assert len(str(error)) > 10
        except Exception as error:
            crashes[repr(error)[:70]] = content[:150]
    assert not crashes
