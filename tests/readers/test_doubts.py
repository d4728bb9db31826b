"""Files that allow several readings, that are of another format, or that are too large."""

import gzip
import io
import re
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite
from scipy.spatial.distance import cdist

ALL = slice(None)
POINTS = np.random.default_rng(0).normal(size=(12, 2)) + 6 * (np.arange(12) % 3)[:, None]
D = cdist(POINTS, POINTS).round(4)
NAMES = [f"s{row}" for row in range(12)]
ROWS = [f"p{row},{row * 7 % 11}.5,{row * 5 % 13}\n" for row in range(100)]
PAIRS = pd.DataFrame(D, NAMES, NAMES).stack().reset_index().set_axis(["a", "b", "d"], axis=1)


def table(**changed):
    return "id,x,y\n" + "".join(changed.get(f"r{at}", row) for at, row in enumerate(ROWS))


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def rewritten(content, old, new):
    source, target = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, re.sub(old, new, source.read(name)))
    return target.getvalue()


FORMULAS = workbook([["x", "y"], *([row + 0.5, f"=A{row + 2}*2"] for row in range(6))])
REFUSED = [
    (table(r20='"p20,1,2\n', r50='p50",1,2\n'), "quotation marks in lines 22 and 52"),
    (table(r60='"p60,1,2\n', r61='"p61,1,2\n'), "quotation marks in lines 62 and 63"),
    (table(r5='"p5,1,2\n', r7='p7",1,2\n').replace(",", " "), "marks in lines 7 and 9"),
    ("day,x\n20240131,1.5\n20231201,2\n20240202,7\n", "label or date the rows"),
    ('"1.5,2\n3,4.5\n7,1\n2,2\n', "never closed"),
    (table(r99="p99,3"), "line 101 has 2 cells where others have 3"),
    (table(r70="p70,1\x002,3\n"), "zero bytes"),
    (table().replace(".5", " kg"), "the unit 'kg'"),
    ("length\n1,5\n2,25\n3,1\n", "decimal=',' or separator=','"),
    ("id,length\na,1,5\nb,2,25\nc,3,1\n", "one cell more than the header"),
    (table(r70="p70,1.231,3\n").replace(".5", "").replace(",", ";"), "decimals or thousands"),
    (
        "email,town,x\na@x.org,Ash,1.5\nb@x.org,Elm,2\nc@x.org,Oak,7\nd@x.org,Yew,1\n",
        "id_column='email' or id_column='town'",
    ),
    (pd.DataFrame(D, NAMES, NAMES).iloc[5:, :5].to_csv(), "between every two entities"),
    (pd.DataFrame(D, NAMES, NAMES).iloc[:, :4].to_csv(), "between every two entities"),
    (PAIRS.assign(e=PAIRS["d"] ** 2).to_csv(index=False), "columns=['a', 'b', 'e']"),
    (PAIRS[["a", "b"]].to_csv(index=False, header=["source", "target"]), "have no values"),
    (PAIRS.assign(b="t" + PAIRS["b"]).to_csv(index=False), "rows may be pairs or features"),
    ("b,3\nc,9,4\nd,1,8,5\ne,7,2,6,3\n", "an entity's row is lacking"),
    ("a,b,c,d\n3\n9,4\n1,8,5\n7,2,6,3\n", "so an entity's row is lacking"),
    (FORMULAS, "formula in cell B2"),
    (rewritten(FORMULAS, rb"<v ?/>|<v></v>", b"<v>0</v>"), "formula in cell B2"),
    (b"\x89HDF\r\n\x1a\n\0\0\xff", "HDF5"),
    ("\ufeff#NEXUS\nbegin taxa;".encode("utf-16-le"), "NEXUS"),
    ("#mega\n!Title x;\n", "MEGA"),
    ("% about\n\n@RELATION iris\n@DATA\n1,2\n3,4\n", "ARFF"),
    ('[{"x": 1, "y": 2},\n{"x": 3, "y": 4}]', "JSON"),
    (b"\x80\x04\x95\x05", "pickle"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[each[1] for each in REFUSED])
def test_the_refusal_names_the_cause(load, content, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        load(content, **({"kind": "similarity"} if "row is lacking" in message else {}))


def test_the_offered_options_give_the_values_meant(load):
    def features(*arguments, **options):
        return load(*arguments, scale="none", **options).relation.features.tolist()

    assert features("length\n1,5\n2,25\n3\n", decimal=",") == [[1.5], [2.25], [3]]
    assert features("1,5\n2,25\n3,1\n", separator=",") == [[1, 5], [2, 25], [3, 1]]
    assert features("id;n\na;1.231\nb;870\n", decimal=",") == [[1231], [870]]
    assert features("id;n\na;1.231\nb;870\n", decimal=".") == [[1.231], [870]]
    assert features('id,n\na,"$1,231.50"\nb,"$2,000"\n') == [[1231.5], [2000]]
    computed = rewritten(FORMULAS, rb"<v ?/>|<v></v>", b"<v>3</v>")
    assert features(computed)[1] == [1.5, 3]


@pytest.mark.parametrize("kind", ["distance", "similarity"])
@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("form", ["lower", "upper", "blank lower", "blank upper", "titled lower"])
def test_a_triangle_without_names_is_placed_by_its_diagonal(load, form, offset, kind):
    values = D if kind == "distance" else 100 - D
    kept = np.tri(12, k=-offset, dtype=bool)
    frame = pd.DataFrame(values, columns=NAMES).where(kept if "lower" in form else kept.T)
    text = frame.to_csv(index=False, header="titled" in form)
    text = text if " " in form else re.sub(r"(?m)^,+|,+$", "", text)
    found = load(text, kind=kind).relation.block(ALL, ALL)
    apart = ~np.eye(12, dtype=bool)
    assert np.ptp((found - D)[apart]) < 1e-9


def test_plinks_names_are_joined_to_their_families_where_they_recur(load):
    i, j = np.triu_indices(12, 1)
    ids = {"FID1": i // 4, "IID1": i % 4, "FID2": j // 4, "IID2": j % 4}
    text = pd.DataFrame(ids).assign(DST=100 - D[i, j]).to_csv(sep=" ", index=False)
    assert load(text, kind="similarity").ids == tuple(f"{k // 4}:{k % 4}" for k in range(12))


def test_numbered_pairs_are_found_in_any_order_of_rows_and_columns(load):
    i, j = np.divmod(np.random.default_rng(0).permutation(144), 12)
    with pytest.raises(ValueError, match="pairs or features"):
        load(pd.DataFrame({"left": i, "right": j, "gap": D[i, j]}).to_csv(index=False))
    i, j = np.divmod(np.arange(144), 12)
    text = pd.DataFrame({"gap": D[i, j].round(), "a": i, "b": j}).astype(int).to_csv(index=False)
    assert (load(text, kind="distance").relation.block(ALL, ALL) == D.round()).all()


def test_part_of_a_title_does_not_settle_the_kind(load):
    with pytest.raises(ValueError, match="cannot tell what the values are"):
        load("source,target,distance_score\np,q,0.5\nq,r,0.7\n")


def test_a_first_row_that_ends_in_a_category_is_no_header(load):
    values = np.random.default_rng(0).integers(1, 6, (40, 4)) / 2 + 0.1
    text = pd.DataFrame(values).assign(kind="setosa").to_csv(index=False, header=False)
    np.testing.assert_allclose(load(text).relation.features, values)


DIAMOND = "qseqid sseqid pident length mismatch gapopen qstart qend sstart send evalue bitscore\n"


@pytest.mark.parametrize("names", ["abc", "735"])
@pytest.mark.parametrize(("header", "more"), [("", ""), (DIAMOND, ""), ("", " 310 290")])
def test_blasts_best_hit_stands_for_a_pair(load, names, header, more):
    hits = [(0, 0, 500), (0, 1, 400), (0, 1, 20), (1, 1, 500), (1, 2, 100), (2, 2, 500)]
    lines = (f"{names[i]} {names[j]} 99.0 9 0 0 1 9 1 9 1e-9 {bits}{more}\n" for i, j, bits in hits)
    reading = load((header + "".join(lines)).replace(" ", "\t"))
    assert reading.relation.pairs([0, 1], [1, 2]).tolist() == [100, 400]


def test_lengths_are_not_offered_beside_identities(load):
    lengths = np.minimum.outer(*[np.random.default_rng(0).integers(200, 900, 12)] * 2).ravel()
    text = PAIRS.assign(d=100 - PAIRS["d"], length=lengths).to_csv(index=False)
    with pytest.raises(ValueError, match=r"pass columns=\['a', 'b', 'd'\], kind='similarity'$"):
        load(text)


def test_an_entitys_own_e_value_is_a_distance_of_zero(load):
    text = PAIRS.assign(d=10 ** (8 * PAIRS["d"] - 180)).to_csv(index=False)
    found = load(text, scale="log").relation.block(ALL, ALL)
    np.testing.assert_allclose(found, (8 * (D - D[D > 0].min()) + 1) * (D > 0))


def test_numbers_stored_as_text_in_parquet_may_name_pairs(load):
    content = PAIRS.replace("s", "1", regex=True).to_parquet()
    with pytest.raises(ValueError, match="pairs or features"):
        load(content)
    np.testing.assert_allclose(load(content, kind="distance").relation.block(ALL, ALL), D)


def test_numbered_rows_without_a_header_can_be_named(load):
    text = pd.DataFrame(D, range(700, 784, 7)).to_csv(header=False)
    with pytest.raises(ValueError, match="pass id_column='1'"):
        load(text)
    np.testing.assert_allclose(load(text, id_column="1").relation.block(ALL, ALL), D)


@pytest.mark.parametrize("blank", ["", "NA"])
def test_an_upper_triangle_without_header_or_diagonal_is_no_feature_table(load, blank):
    frame = pd.DataFrame(D, NAMES).mask(np.tri(12, dtype=bool))
    reading = load(frame.to_csv(header=False, na_rep=blank))
    np.testing.assert_allclose(reading.relation.block(ALL, ALL), D)


def test_matrix_market_holds_matrices_and_sparse_features(load):
    def saved(matrix):
        mmwrite(file := io.BytesIO(), matrix)
        return file.getvalue()

    np.testing.assert_allclose(load(saved(D)).relation.block(ALL, ALL), D)
    graph = load(saved(sparse.coo_array(D * (D < 5))), kind="distance").relation
    np.testing.assert_allclose(graph.block(ALL, ALL), np.where(D < 5, D, np.inf))
    words = sparse.random_array((9, 50), density=0.3, random_state=0)
    features = load(gzip.compress(saved(words)), kind="features").relation.features
    np.testing.assert_allclose(features.toarray(), words.toarray())


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_small_files_that_claim_much_stay_within_two_gigabytes(tmp_path):
    rows = workbook([["x", "y"], *([row % 7 + 0.5, row % 5] for row in range(3000))])
    far = rb'\1<c r="XFD\2" s="0"/></row>'
    formatted = rewritten(rows, rb'(<row r="(\d+)".*?)</row>', far)
    (tmp_path / "formatted").write_bytes(formatted)
    (tmp_path / "stray").write_bytes(rewritten(formatted, rb's="0"/>', b"><v>1</v></c>"))
    (tmp_path / "bomb").write_bytes(gzip.compress(b"1.5,2\n" * 2**20) * 600)
    (tmp_path / "line").write_text(",".join(["1.5"] * 1_000_000))
    claim = "%%MatrixMarket matrix coordinate real general\n300000000 300000000 1\n1 2 0.5\n"
    (tmp_path / "market").write_text(claim)
    graph = sparse.coo_array(([0.5], ([0], [1])), shape=(300_000_000,) * 2)
    sparse.save_npz(tmp_path / "graph.npz", graph)
    script = """if True:
        import resource, sys
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
        import evoclust
        for name in sys.argv[1:]:
            try:
                print(len(evoclust.read(name).relation))
            except (ValueError, MemoryError) as error:
                print(error)
    """
    expected = {
        "formatted": "3000",
        "stray": "far from the table",
        "bomb": "unpack it first",
        "line": "over 100,000 cells",
        "market": "300,000,000 entities",
        "graph.npz": "300,000,000 entities",
    }
    command = [sys.executable, "-c", script, *expected]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    for message, line in zip(expected.values(), done.stdout.splitlines(), strict=True):
        assert message in line


@pytest.mark.parametrize("size", [3, 4, 6])
def test_a_tiny_triangle_of_similarities_among_zeros_is_asked_about(load, size):
    values = np.tril(np.exp(-D[:size, :size] / 9), -1)
    content = pd.DataFrame(values, NAMES[:size], NAMES[:size]).to_csv()
    with pytest.raises(ValueError, match="kind='similarity'"):
        load(content)
    distances = load(content, kind="similarity").relation.block(ALL, ALL)
    assert distances[1, 0] < distances[2, 0]


def test_a_bare_triangle_too_small_to_show_its_diagonal_is_asked_about(load):
    content = "5.5\n1.5,4.5\n"
    with pytest.raises(ValueError, match="kind='distance'"):
        load(content)
