import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from methodlab.backend.store.vectors import VectorCache


def lengths(texts):
    return np.array([[len(text), text.count("a")] for text in texts])


def test_each_text_is_worked_out_once_for_each_model():
    asked = []

    def compute(texts):
        asked.extend(texts)
        return lengths(texts)

    assert VectorCache("m").get(["aa", "", "aa"], compute).tolist() == [[2, 2], [0, 0], [2, 2]]
    cache = VectorCache("m")
    assert cache.get(["b\ud800", "aa"], compute).tolist() == [[2, 0], [2, 2]]
    VectorCache("other").get(["aa"], compute)
    assert asked == ["", "aa", "b\ud800", "aa"] and (cache.reused, cache.computed) == (1, 1)


def test_a_damaged_file_is_only_a_miss(home):
    VectorCache("m").get(["aa"], lengths)
    (file,) = home.glob("cache/*/*/*")
    whole = file.read_bytes()
    for damaged in (b"", whole[:-30], whole.replace(np.float32(2).tobytes(), np.float32(3).tobytes())):
        for each in file.parent.iterdir():
            each.write_bytes(damaged)
        assert VectorCache("m").get(["aa"], lengths).tolist() == [[2, 2]]


def test_writers_at_once_and_an_emptied_folder_do_no_harm(home):
    def work(number):
        texts = ["a" * n for n in range(number, number + 30)]
        if number % 5 == 0:
            shutil.rmtree(home / "cache", ignore_errors=True)
        return (VectorCache("m").get(texts, lengths) == lengths(texts)).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(60)))


def test_a_cache_that_cannot_be_written_still_answers(home):
    home.mkdir()
    (home / "cache").write_text("not a folder")
    assert VectorCache("m").get(["a"], lengths).tolist() == [[1, 1]]
