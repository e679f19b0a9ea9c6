import io
import tarfile
import zipfile

import numpy as np
import pytest

from methodlab import InputError
from methodlab.backend.files import bundles, saved


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def tarred(path, members):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.type = len(content or b""), tarfile.REGTYPE if content else tarfile.SYMTYPE
            archive.addfile(member, io.BytesIO(content or b""))
    return path


def test_a_folder_its_zip_and_an_archive_within_it_give_the_same_files(tmp_path):
    (folder := tmp_path / "given").mkdir()
    tarred(folder / "spatial.tar.gz", {"./spatial/a.txt": b"a"})
    (folder / "b.txt").write_text("b")
    (folder / ".DS_Store").write_text("c")
    archive = zipped(tmp_path / "all.ZIP", {"x\\a.txt": "a", "b.txt": "b", "__MACOSX/._b.txt": "c", "y/": ""})
    for source in (folder, archive):
        assert {f.name: f.read_text() for f in bundles.files(source, tmp_path)} == {
            "a.txt": "a",
            "b.txt": "b",
        }


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "C:/out.txt", "{}/out.txt"])
def test_an_archive_may_not_leave_its_folder(tmp_path, pack, name):
    archive = pack(tmp_path / ("a.zip" if pack is zipped else "a.tgz"), {name.format(tmp_path): b"x"})
    with pytest.raises(InputError, match="points outside its folder"):
        bundles.files(archive, tmp_path)
    assert not list(tmp_path.rglob("out.txt"))


def test_links_bombs_and_damage_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(bundles, "_SMALL", 1000)
    (tmp_path / "cut.zip").write_bytes(zipped(tmp_path / "cut.zip", {"a": "abc"}).read_bytes()[:30])
    for archive, cause in [
        (tarred(tmp_path / "link.tgz", {"a": None}), "is a link"),
        (zipped(tmp_path / "big.zip", {"a": bytes(2_000_000)}), "unpacks to over"),
        (tarred(tmp_path / "big.tgz", {"a": bytes(2_000_000)}), "unpacks to over"),
        (tmp_path / "cut.zip", "damaged or cut short"),
    ]:
        with pytest.raises(InputError, match=cause):
            bundles.files(archive, tmp_path)


class Toy(saved.Header):
    made_by = "toy.train"
    size: int


class Other(saved.Header):
    made_by = "other.train"


def test_a_model_file_names_its_maker_and_its_format(tmp_path, monkeypatch):
    Toy(size=2).write(path := tmp_path / "m", {"w": np.arange(6.0).reshape(2, 3).T})
    header, arrays = Toy.read(path)
    assert header.size == 2 and arrays["w"].tolist() == [[0, 3], [1, 4], [2, 5]]
    with pytest.raises(InputError, match=r"made by toy\.train"):
        Other.read(path)
    monkeypatch.setattr(saved, "VERSION", 0)
    with pytest.raises(InputError, match="newer Methodlab"):
        Toy.read(path)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(InputError, match="damaged"):
        Toy.read(path)
