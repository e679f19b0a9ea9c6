import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import entr

from methodlab import InputError
from methodlab.backend.methods.dove import editing, learning, refining
from methodlab.backend.methods.dove.clustering import centroids_of, first_groups
from methodlab.backend.methods.dove.codebook import Codebook, Origin, encode, read_codebook
from methodlab.backend.methods.dove.corpus import Text
from methodlab.backend.methods.dove.naming import named_codes

from .conftest import VALUES, planted

FOUND = planted()
BY_VALUE = [np.flatnonzero(np.array(FOUND.labels) == value) for value in VALUES]
ORIGIN = Origin(embedder="e", fingerprint=[0.1] * 32, extractor="x", extractor_version=1, mask_names=True)
BOOK = Codebook(named_codes(FOUND, BY_VALUE), 0.02, ORIGIN)


def refined(groups, distortion=None, **options):
    options = {"rounds": 4, "fewest": 2, "seed": 0} | options
    return refining.refine(FOUND, groups, distortion or refining.centroid_distortion(FOUND), **options)


def as_sets(groups):
    return {frozenset(rows.tolist()) for rows in groups}


@pytest.mark.parametrize("method", ["kmeans", pytest.param("hdbscan", marks=pytest.mark.slow)])
def test_the_first_codebook_recovers_planted_values(method):
    assert as_sets(first_groups(FOUND.vectors, method, 0)) == as_sets(BY_VALUE)


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(2, 25))
def test_merging_and_splitting_keep_every_expression_in_exactly_one_code(seed, count):
    rng = np.random.default_rng(seed)
    groups = np.split(
        rng.permutation(len(FOUND)), np.sort(rng.choice(np.arange(1, len(FOUND)), count - 1, False))
    )
    for each in refined(groups, lambda groups, weights: rng.random(weights.shape[:2]), seed=seed):
        assert sorted(np.concatenate(each.groups)) == list(range(len(FOUND))) and len(each.groups) >= 2


def test_little_used_codes_are_absorbed_down_to_the_floor():
    assert [len(each.groups) for each in refined(BY_VALUE, rounds=1)] == [6, 4]
    last = refined(BY_VALUE, rounds=1, fewest=5)[-1].groups
    assert len(last) == 5 and frozenset(BY_VALUE[5].tolist()) not in as_sets(last)


@pytest.mark.parametrize("trend, codes", [(0.1, 6), (-0.1, 5)])
def test_a_crowded_code_is_split_only_when_its_distortion_has_risen(trend, codes):
    levels = iter(np.arange(9) * trend + 0.5)
    groups = [np.concatenate(BY_VALUE[:2]), *BY_VALUE[2:5], BY_VALUE[5][:4], BY_VALUE[5][4:]]
    last = refined(
        groups, lambda groups, weights: np.full(weights.shape[:2], next(levels)), rounds=2, fewest=5
    )[-1]
    assert len(last.groups) == codes and as_sets(BY_VALUE[:2]).issubset(as_sets(last.groups)) == (trend > 0)


def test_the_loss_is_the_papers_and_leaves_out_failed_rewrites():
    d = np.full((len(FOUND) // 2, 3), np.nan)
    d[0] = 0.2, 0.4, np.nan
    (only,) = refined(BY_VALUE, lambda *_: d, rounds=0)
    q = encode(FOUND, centroids_of(FOUND.vectors, BY_VALUE), only.temperature)
    assert only.loss == approx(0.3 - 0.3 * 6 * entr(q).sum(1).mean() + 0.08 * 6 * entr(q.mean(0)).sum())


def test_a_large_corpus_is_sampled_by_whole_texts_from_each_group_in_turn(monkeypatch):
    monkeypatch.setattr(learning, "MOST_EXPRESSIONS", 40)
    texts = [Text("t", "small" if n < 10 else "large", n < 10) for n in range(120)]
    assert np.bincount(learning.sample(FOUND, texts, False, 0).texts < 10).tolist() == [20, 20]
    assert learning.sample(FOUND, texts, True, 0).texts.max() == 9


def test_codes_get_distinct_names_from_their_members():
    groups = [BY_VALUE[0][:50], BY_VALUE[0][50:], np.concatenate(BY_VALUE[1:3])]
    assert [code.name for code in named_codes(FOUND, groups)] == ["thrift", "thrift 2", "courage + mercy"]
    assert len({code.name.lower() for code in named_codes(FOUND, groups, ["Same", "same", "Same"])}) == 3


def test_a_merge_has_the_centroid_of_all_members_and_a_split_undoes_it():
    merged = editing.merge(BOOK, ["mercy", "thrift"], "Both")
    assert merged.names == ["Both", "courage", "liberty", "loyalty", "wonder"]
    assert merged.centroids[0] == approx(FOUND.vectors[np.r_[BY_VALUE[0], BY_VALUE[2]]].mean(0), abs=1e-5)
    assert merged.encode(FOUND)[:, 0] == approx(BOOK.encode(FOUND)[:, [0, 2]].sum(1))
    assert read_codebook(merged.to_bytes()) == merged
    parted = editing.edited(
        BOOK, [["merge", ["mercy", "thrift"], ""], ["rename", "thrift", "Both"], ["split", "Both"]], FOUND
    )
    assert sorted(parted.codes, key=lambda code: VALUES.index(code.name)) == BOOK.codes


@pytest.mark.parametrize(
    "edit, cause",
    [
        (["rename", "mercy", "THRIFT"], "already called"),
        (["rename", "mercy", " "], "from 1 to 80"),
        (["rename", "mersy", "x"], "Did you mean 'mercy'"),
        (["merge", ["mercy", "mercy"]], "at least two codes to merge"),
        (["merge", VALUES], "cannot all be merged"),
        (["split", "wonder"], "no two different expressions"),
    ],
)
def test_an_impossible_edit_names_its_cause(edit, cause):
    with pytest.raises(InputError, match=cause):
        editing.edited(BOOK, [edit], FOUND.take(BY_VALUE[0]))


def test_an_export_reads_back_the_same_even_after_an_editor_saves_it_as_utf16():
    book = editing.rename(BOOK, "mercy", '仁 "ren"')
    assert read_codebook(book.to_bytes()) == book == read_codebook(book.to_bytes().decode().encode("utf-16"))


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda file: file.pop("kind"), "not a DOVE codebook"),
        (lambda file: file.update(methodlab_format=2), "newer Methodlab"),
        (lambda file: file.update(temperature=0), "temperature"),
        (lambda file: file.update(codes=file["codes"][:1]), "at least 2"),
        (lambda file: file["codes"][1]["centroid"].pop(), "'courage' has 31 dimensions"),
        (lambda file: file["codes"][1].update(centroid=[0] * 32), "'courage' is zero"),
        (lambda file: file["codes"][1]["centroid"].__setitem__(0, float("nan")), "codes 2 centroid 1"),
        (lambda file: file["codes"][1].update(name="Thrift"), "two codes are called"),
    ],
)
def test_a_damaged_codebook_names_its_fault(spoil, cause):
    file = json.loads(BOOK.to_bytes())
    spoil(file)
    with pytest.raises(InputError, match=cause):
        read_codebook(json.dumps(file).encode())


def test_a_codebook_that_was_cut_short_is_refused():
    with pytest.raises(InputError, match="not valid JSON"):
        read_codebook(BOOK.to_bytes()[:500])
