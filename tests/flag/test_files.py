import gzip
import json
import shutil

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import mmwrite

from methodlab import InputError
from methodlab.backend.methods.flag import alignment, example, features, panel, sections
from methodlab.backend.methods.flag.settings import Looking, Scale
from tests.conftest import shared


@pytest.fixture
def folder(tmp_path):
    return example.write(tmp_path, 1, 6)


def read(source, **scale):
    return sections.read(source, Scale(**scale), source.parent, lambda warning: None)


def table(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def same(first, second):
    order = second.data[first.data.obs_names]
    return not (first.data.X != order.X).nnz and np.allclose(first.places, order.obsm["spatial"])


def saved(path, section, **more):
    with pd.option_context("future.infer_string", False):
        frame = section.data.to_df()
        ids, genes = (pd.DataFrame(index=list(each)) for each in (frame.index, frame.columns))
        given = {"X": frame.to_numpy(), "obsm": {"spatial": section.places}} | more
        anndata.AnnData(obs=ids, var=genes, **given).write_h5ad(path)
    return path


def test_counts_join_their_spots_by_id_in_any_order_and_either_way_round(folder):
    plain = read(folder)
    assert (plain.pitch, plain.microns) == (80, 2.5) and read(folder, spot_pitch=100).microns == 1.25
    assert plain.places[list(plain.data.obs_names).index("3x1")].tolist() == [280, 120]
    table(folder / "counts.tsv")[::-1].T.to_csv(folder / "counts.csv.gz", sep=";")
    (folder / "counts.tsv").unlink()
    assert same(plain, read(folder))
    rows = pd.read_csv(folder / "counts.csv.gz", sep=";", index_col=0).T
    (folder / "counts.csv.gz").unlink()
    rows.to_csv(folder / "counts.csv", index_label=False)  # as R writes it
    assert same(plain, read(folder))
    rows.copy().assign(note="fine", spot=rows.index).to_csv(folder / "counts.csv", index=False)
    assert same(plain, read(folder))
    shutil.make_archive(folder.parent / "packed", "zip", folder)
    assert same(plain, read(folder.parent / "packed.zip"))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("name", ["tissue_positions.csv", "tissue_positions_list.csv"])
def test_positions_of_both_space_rangers_keep_the_first_spot_and_put_row_before_column(folder, header, name):
    plain = read(folder)
    (folder / "spots.tsv").unlink()
    (folder / "image.jpg").rename(folder / "tissue_hires_image.jpg")
    (folder / "scalefactors_json.json").write_text(json.dumps({"tissue_hires_scalef": 0.25}))
    x, y = 4 * plain.places.T
    columns = {"barcode": plain.data.obs_names, "in_tissue": 1, "array_row": 0, "array_col": 0}
    frame = pd.DataFrame(columns | {"pxl_row_in_fullres": y, "pxl_col_in_fullres": x})
    frame.to_csv(folder / name, index=False, header=header)
    assert same(plain, read(folder))


@pytest.mark.parametrize("prefix", ["filtered_feature_bc_matrix/", "GSM1_"])
def test_a_matrix_market_triple_is_read_without_its_antibodies(folder, prefix):
    plain = read(folder)
    (folder / "counts.tsv").unlink()
    matrix, spots = folder / f"{prefix}matrix.mtx", folder / f"{prefix}barcodes.tsv"
    matrix.parent.mkdir(exist_ok=True)
    mmwrite(matrix, sparse.vstack([plain.data.X.T, plain.data.X.T[:1]]).astype(int))
    genes = "".join(f"ID{n}\t{name}\tGene Expression\n" for n, name in enumerate(plain.data.var_names))
    (folder / f"{prefix}features.tsv.gz").write_bytes(
        gzip.compress(f"{genes}a\tb\tAntibody Capture".encode())
    )
    with pytest.raises(InputError, match=r"needs .*barcodes.tsv beside it"):
        read(folder)
    spots.write_text("\r\n".join(plain.data.obs_names[1:]))
    with pytest.raises(InputError, match="but its lists name"):
        read(folder)
    spots.write_text("\r\n".join(plain.data.obs_names))
    assert same(plain, read(folder))


def test_an_h5ad_gives_its_raw_counts_and_the_image_within_it(folder, tmp_path):
    plain = read(folder)
    own = {"images": {"hires": np.asarray(plain.scan()) / 255}, "scalefactors": {"tissue_hires_scalef": 0.5}}
    counts = plain.data.X.toarray()
    more = {"X": np.log1p(counts), "obsm": {"spatial": 2 * plain.places}, "uns": {"spatial": {"one": own}}}
    found = read(saved(tmp_path / "a.h5ad", plain, layers={"counts": counts}, **more))
    assert same(plain, found) and np.array_equal(found.scan(), plain.scan())
    with pytest.raises(InputError, match="seems to be logged already"):
        read(saved(tmp_path / "b.h5ad", plain, **more))
    with h5py.File(tmp_path / "a.h5ad", "a") as file:
        file["uns/more"] = h5py.ExternalLink(tmp_path / "b.h5ad", "X")
    with pytest.raises(InputError, match="refers to other files"):
        read(tmp_path / "a.h5ad")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda f: np.log1p(table(f / "counts.tsv")).to_csv(f / "counts.tsv"), "logged already"),
        (lambda f: (table(f / "counts.tsv") - 3).to_csv(f / "counts.tsv"), "negative"),
        (lambda f: table(f / "counts.tsv").replace(1, None).to_csv(f / "counts.tsv"), "is empty"),
        (lambda f: table(f / "counts.tsv").rename(index="s{}".format).to_csv(f / "counts.tsv"), "No spot id"),
        (lambda f: Image.new("RGB", (200, 200)).save(f / "image.jpg"), "lie outside its image of 200 × 200"),
        (lambda f: (f / "image.jpg").unlink(), "has no image"),
        (lambda f: (f / "spots.tsv").unlink(), "no spot positions"),
        (lambda f: shutil.copy(f / "counts.tsv", f / "more.tsv"), "several files of counts"),
        (lambda f: (f / "a.h5ad").write_text("text"), "not an HDF5 file"),
    ],
)
def test_a_faulty_section_is_named(folder, change, cause):
    change(folder)
    with pytest.raises(InputError, match=cause):
        features.check(read(folder), Looking())


def test_a_patch_at_the_edge_is_mirrored_and_a_grid_covers_only_tissue(tmp_path):
    pixels = np.full((100, 200, 3), 245, np.uint8)
    pixels[:, :100] = 200, 120, 190
    (image := Image.fromarray(pixels)).save(tmp_path / "scan.png")
    assert (features.patch(image, np.array([2.0, 99]), 40, 16) == [200, 120, 190]).all()
    found = sections.gridded(tmp_path / "scan.png", 5, 100)
    assert len(found.places) == 25 and found.places.max(0).tolist() == [90, 90]
    with pytest.raises(InputError, match="Check microns_per_pixel"):
        sections.gridded(tmp_path / "scan.png", 0.01, 100)


def test_the_panel_drops_housekeeping_genes_but_not_their_namesakes(folder):
    names = ["MT-CO1", "mt-Nd1", "RPS3", "RPL7", "MTOR", "MT2A", "ERBB2"]
    counts = table(folder / "counts.tsv")
    counts.copy().assign(**dict.fromkeys(names, counts.sum(axis=1))).to_csv(folder / "counts.tsv")
    assert panel.chosen([read(folder)], 3, print) == ["ERBB2", "MT2A", "MTOR"]
    with pytest.raises(InputError, match="Did you mean 'ERBB2'"):
        panel.chosen([read(folder)], ["mtor", "mt2a", "ERBB"], print)


def test_gene_embeddings_come_in_both_shapes(tmp_path):
    (tmp_path / "e.csv").write_text("gene,d1,d2\nb,3,4\nA,1,2\n")
    said = []
    assert alignment.read(tmp_path / "e.csv", ["A", "B", "C"], 5, said.append).tolist() == [
        [1, 2],
        [3, 4],
        [0, 0],
    ]
    assert "1 genes have no embedding" in said[0]
    np.savez(tmp_path / "e.npz", A=np.ones((5, 2)))
    assert alignment.read(tmp_path / "e.npz", ["A", "B", "C"], 5, print).shape == (5, 3, 2)
    with pytest.raises(InputError, match="each of the 6 training spots"):
        alignment.read(tmp_path / "e.npz", ["A"], 6, print)


def test_public_sections_are_read_with_their_scale(tmp_path):
    her2 = sections.read(shared("spatial") / "C5", Scale(), tmp_path, print)
    assert her2.data.shape == (181, 15721) and her2.microns == pytest.approx(1.376, rel=0.03)
    visium = sections.read(shared("spatial") / "visium_format", Scale(), tmp_path, print)
    assert visium.data.shape == (100, 100) and visium.pitch * visium.microns == pytest.approx(100)
    assert visium.pitch == pytest.approx(138 * 0.150015, rel=0.02)
