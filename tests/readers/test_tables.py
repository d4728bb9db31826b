"""Feature tables as people have them: mixed units, flags, categories, dates, gaps and places."""

import io
import json
from dataclasses import asdict
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from evoclust import DBSCANRC
from evoclust.cli import main
from evoclust.preparation import Preparation

ALL = slice(None)
MEASURES = ["age", "income", "visits"]


def customers(size=450, gaps=0.05):
    rng = np.random.default_rng(0)
    segment = np.arange(size) % 3
    centres = np.array([[25, 30_000, 20], [45, 90_000, 4], [67, 35_000, 9]])
    values = rng.normal(centres[segment], [2.5, 4000, 1.2]).round(1)
    values[rng.random(values.shape) < gaps] = np.nan
    days = pd.to_timedelta(rng.integers(900, size=(2, size)).ravel(), "D") + pd.Timestamp("2021")
    frame = pd.DataFrame(values, columns=MEASURES).assign(
        newsletter=rng.choice(["yes", "no"], size),
        app=rng.integers(2, size=size),
        active=rng.random(size) < 0.5,
        region=rng.choice(["north", "south", "east, far", None], size),
        joined=days[:size],
        last_seen=days[size:],
        email=[f"c{row}@example.org" if row % 50 else None for row in range(size)],
    )
    frame.insert(0, "customer_id", rng.permutation(size) + 1000)
    return frame, segment


def saved(frame, form, **options):
    getattr(frame, f"to_{form}")(file := io.BytesIO(), **{"index": False} | options)
    return file.getvalue()


@pytest.mark.parametrize("form", ["csv", "excel", "parquet"])
def test_a_customer_table_is_read_alike_in_every_form(load, form):
    frame, _ = customers()
    reading = load(saved(frame, form))
    assert list(reading.ids) == frame["customer_id"].astype(str).tolist()
    assert reading.preparation.columns == MEASURES
    assert list(reading.table) == list(frame)[1:]
    pd.testing.assert_frame_equal(reading.table[MEASURES], frame[MEASURES])
    assert (reading.table["joined"] == frame["joined"]).all()
    assert (reading.table["newsletter"] == (frame["newsletter"] == "yes")).all()
    assert reading.table["region"].isna().equals(frame["region"].isna())
    standard = ((frame[MEASURES] - frame[MEASURES].mean()) / frame[MEASURES].std(ddof=0)).to_numpy()
    given = ~np.isnan(standard)
    np.testing.assert_allclose(reading.relation.features[given], standard[given])
    assert "since their units differ (scale='none'" in str(reading)


@pytest.mark.parametrize("gaps", [0.05, 0.15])
def test_filled_rows_join_their_segments_and_every_row_gets_a_label(tmp_path, capsys, gaps):
    frame, segment = customers(900, gaps)
    frame.loc[7, MEASURES] = np.nan
    frame.to_csv(tmp_path / "in.csv", index=False)
    assert main(["cluster", str(tmp_path / "in.csv")]) == 0
    out, err = capsys.readouterr()
    found = pd.read_csv(io.StringIO(out))
    assert found["id"].tolist() == frame["customer_id"].tolist()
    assert (found["cluster"].max(), found["cluster"][7]) == (2, -1)
    assert adjusted_rand_score(segment, found["cluster"]) > 0.85
    assert "(--scale none keeps them)" in err


def test_ids_written_with_a_point_are_still_names(load):
    frame = customers(30)[0].astype({"customer_id": float})
    assert load(saved(frame, "csv")).preparation.columns == MEASURES


def test_filling_does_not_pile_rows_up(load):
    rng = np.random.default_rng(0)
    values = np.c_[rng.integers(3, 6, 600), rng.normal(size=600)]
    values[::3, 1] = np.nan
    filled = load(saved(pd.DataFrame(values, columns=["a", "b"]), "csv")).relation.features[::3, 1]
    assert np.unique(filled, return_counts=True)[1].max() < 10
    assert filled.std() > 0.4


def kept_scales():
    rng = np.random.default_rng(0)
    stretched, components = rng.normal(size=(200, 2)) * [500, 2], PCA(5).fit_transform(WINE)
    yield pd.DataFrame(stretched, columns=["x", "y"])
    yield pd.DataFrame(stretched, columns=["length (mm)", "width (mm)"])
    yield pd.DataFrame(components + 9).add_prefix("PC")
    yield pd.DataFrame(components).add_prefix("V")
    yield load_digits(as_frame=True).data[:300].astype(int)
    yield pd.DataFrame(rng.poisson(np.geomspace(0.1, 3000, 30), (40, 30))).add_prefix("OTU")
    yield pd.DataFrame(load_digits().data[:300]).add_prefix("f")
    yield pd.DataFrame(rng.normal(size=(200, 3)) * [1, 2, 3], columns=["petal", "sepal", "stem"])


WINE = load_wine(as_frame=True).data


@pytest.mark.parametrize("frame", [*kept_scales()], ids=lambda frame: frame.columns[1])
def test_coordinates_components_and_pixels_keep_their_scale(load, frame):
    np.testing.assert_array_equal(load(saved(frame, "csv")).relation.features, frame)


@pytest.mark.parametrize("header", [True, False])
def test_different_units_are_scaled_unless_told_otherwise(load, header):
    content = saved(WINE, "csv", header=header)
    np.testing.assert_allclose(load(content).relation.features.std(axis=0), 1)
    np.testing.assert_array_equal(load(content, scale="none").relation.features, WINE)
    np.testing.assert_array_equal(load(content, metric="cosine").relation.features, WINE)


@pytest.mark.parametrize("code", [9999, -999, 1e9])
def test_an_extreme_value_has_no_say_in_the_scale(load, code):
    rng = np.random.default_rng(0)
    alike = pd.DataFrame(rng.normal(40, 5, (200, 2)), columns=["age", "hours"])
    for clean in alike, alike * [1, 1000]:
        frame = pd.concat([clean, clean.mean().to_frame().T.assign(age=code)])
        features = load(saved(frame, "csv")).relation.features
        expected = load(saved(clean, "csv")).relation.features
        np.testing.assert_allclose(features[:-1], expected, rtol=0.01, atol=0.01)
        assert abs(features[-1, 0]) > 100


def test_a_column_of_nearly_all_zeros_is_scaled_by_the_rest(load):
    frame = pd.DataFrame({"age": np.arange(100) % 60 / 3, "refund": [0] * 96 + [90, 400, 75, 810]})
    np.testing.assert_allclose(load(saved(frame, "csv")).relation.features.std(axis=0), 1)


def gower(frame):
    def gaps(cells):
        if cells.dtype.kind == "M":
            cells = (cells - cells.min()).dt.days
        if cells.dtype.kind in "if":
            return abs(np.subtract.outer(*[cells.to_numpy()] * 2)) / (cells.max() - cells.min())
        return np.not_equal.outer(*[cells.to_numpy(object)] * 2)

    return np.mean([gaps(cells) for _, cells in frame.items()], axis=0)


def test_other_columns_make_clusters_by_gowers_distance_if_asked_or_alone(load):
    frame = customers(60, gaps=0)[0].fillna({"region": "west"}).drop(columns="email")
    words = frame[["newsletter", "region"]]
    for table, options, used in (
        (frame, {"metric": "gower"}, frame.iloc[:, 1:]),
        (frame, {"columns": ["age", "app"]}, frame[["age", "app"]]),
        (words, {}, words),
    ):
        reading = load(saved(table, "csv"), **options)
        np.testing.assert_allclose(reading.relation.block(ALL, ALL), gower(used), atol=1e-12)
        assert "Gower's distance" in reading.notes


@pytest.mark.parametrize("options", [{}, {"metric": "gower"}, {"scale": "minmax"}])
def test_a_stored_preparation_gives_a_new_file_the_same_features(load, options):
    frame = customers(90, gaps=0)[0].fillna({"region": "west"})
    first = load(saved(frame, "csv"), describe=["visits"], **options)
    assert "visits" in set(first.table) - set(first.preparation.columns)
    stored = Preparation(**json.loads(json.dumps(asdict(first.preparation), allow_nan=False)))
    new = frame.iloc[[5, 1], ::-1].rename(columns=str.upper).assign(EXTRA=[3.5, 4.5])
    again = load(saved(new, "csv"), preparation=stored)
    np.testing.assert_allclose(again.relation.features, first.relation.features[[5, 1]])
    holed = load(saved(frame[:1].assign(income=np.nan), "csv"), preparation=stored)
    assert np.isfinite(holed.relation.features).all()
    with pytest.raises(ValueError, match="no column 'age'"):
        load(saved(frame.drop(columns="age"), "csv"), preparation=stored)


def test_a_few_new_rows_are_not_named_by_a_category(load):
    text = saved(customers(30, gaps=0)[0][[*MEASURES, "region", "newsletter"]], "csv")
    new = "age,income,visits,region,newsletter\n30,40000,5,north,yes\n60,30000,9,south,no\n"
    assert load(new, preparation=load(text).preparation).relation.names is None


def test_an_empty_first_row_is_numbered_too(load):
    assert load(",\n1.5,2\n3,4.5\n7,1\n").ids == ("1", "2", "3")


def test_places_are_never_mixed_with_other_measurements(load):
    text = "lat,lon,count\n48.857,2.352,900\n51.507,-0.128,3\n41.9,12.5,70\n40.4,-3.7,7\n"
    for reading in load(text), load(text.replace("count", "age"), columns=["lat", "lon"]):
        assert reading.relation.pairs([0], [1])[0] * reading.unit == pytest.approx(344, abs=1)
    with pytest.raises(ValueError, match=r"columns=\['lat', 'lon'\] or describe=\['lat', 'lon'\]"):
        load(text.replace("count", "age"))


@pytest.mark.parametrize(
    ("form", "width"), [("csv", 1), ("csv", 2), ("excel", 1), ("excel", 2), ("parquet", 2)]
)
def test_an_empty_row_shifts_no_other(load, form, width):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9, width))).add_prefix("f")
    frame.loc[[0, 4]] = np.nan
    reading = load(saved(frame, form))
    assert reading.ids == ("1", "2", "3", "5", "6", "7", "8")
    assert reading.by_row([0] * 7, -1) == [-1, 0, 0, 0, -1, 0, 0, 0, 0]
    np.testing.assert_allclose(reading.relation.features, frame.dropna())


def test_seventeen_digits_are_read_exactly(load):
    values = np.random.default_rng(0).normal(size=(300, 2))
    assert (load(saved(pd.DataFrame(values), "csv")).relation.features == values).all()


def test_an_unnamed_parquet_index_holds_the_names(load):
    frame = pd.DataFrame({"x": [1.5, 2, 7], "y": [3, 4.5, 1]}, [30, 10, 20])
    reading = load(saved(frame, "parquet", index=True))
    assert (reading.ids, reading.preparation.columns) == (("30", "10", "20"), ["x", "y"])


def test_embeddings_in_parquet_keep_their_precision_and_index(load):
    vectors = np.random.default_rng(0).normal(size=(9, 5)).astype(np.float32)
    frame = pd.DataFrame({"vector": list(vectors)}, pd.Index(list("abcdefghi"), name="doc"))
    relation = load(saved(frame, "parquet", index=True), metric="cosine").relation
    assert (relation.names, relation.features.dtype) == (tuple("abcdefghi"), np.float32)
    np.testing.assert_allclose(
        relation.block(ALL, ALL), cdist(vectors, vectors, "cosine"), atol=1e-6
    )


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_known_by_its_byte_order_mark(load, encoding):
    reading = load("\ufeffid\tx\r\nZoë\t1.5\r\nb\t2\r\n".encode(encoding))
    assert (reading.ids, reading.relation.features.tolist()) == (("Zoë", "b"), [[1.5], [2]])


def test_score_matches_row_numbers_from_one_and_knows_noise_by_its_names(tmp_path, capsys):
    points = np.random.default_rng(0).normal(size=(40, 2)) + 9 * (np.arange(40) % 2)[:, None]
    np.save(tmp_path / "in.npy", points)
    labels = DBSCANRC(random_state=0).fit_predict(points)
    labels[:3] = -1
    words = pd.Series(labels.astype(str), np.arange(1, 41)).replace("-1", "Noise")
    words[2] = "NA"
    (tmp_path / "plain.txt").write_text("\n".join(map(str, labels)))
    words.sample(frac=1, random_state=0).to_csv(tmp_path / "r.csv", header=["cluster"])
    summaries = []
    for name in "plain.txt", "r.csv":
        assert main(["score", str(tmp_path / "in.npy"), str(tmp_path / name), "--json"]) == 0
        summaries.append(json.loads(capsys.readouterr().out))
    assert summaries[1]["scores"] == pytest.approx(summaries[0]["scores"])
    assert (summaries[1]["n_noise"], summaries[1]["matched"]) == ((labels < 0).sum(), "by id")
    words.set_axis(words.index * 2).iloc[::-1].to_csv(tmp_path / "r.csv", header=["cluster"])
    assert main(["score", str(tmp_path / "in.npy"), str(tmp_path / "r.csv")]) == 1
    assert "there is no label for '0'" in capsys.readouterr().err


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_a_few_new_rows_keep_the_first_files_norm(load, metric):
    frame = customers(60, gaps=0)[0][MEASURES]
    first = load(saved(frame, "csv"), metric=metric)
    again = load(saved(frame[:2], "csv"), preparation=first.preparation)
    np.testing.assert_allclose(again.relation.block(ALL, ALL), first.relation.block([0, 1], [0, 1]))
    np.testing.assert_array_equal(again.preparation.apply(again.table)[0], again.relation.features)


DAYS = np.random.default_rng(0).integers(900, size=60)
NO_MEASURES = {
    "spreadsheet days": np.where(DAYS % 9, 44_000 + DAYS, np.nan),
    "Unix seconds": 1_600_000_001 + 86_400 * DAYS,
    "shuffled serial numbers": 5000 + DAYS.argsort(),
}


@pytest.mark.parametrize("form", NO_MEASURES)
def test_dates_and_serial_numbers_are_asked_about_under_any_title(load, form):
    content = saved(customers(60)[0].assign(seit=NO_MEASURES[form]), "csv")
    with pytest.raises(ValueError, match=r"pass describe=\['seit'\]"):
        load(content)
    assert load(content, describe=["seit"]).preparation.columns == MEASURES
    assert load(content, columns=["age", "seit"]).preparation.columns == ["age", "seit"]


def test_amounts_and_counts_in_the_range_of_dates_are_features(load):
    salaries = pd.DataFrame({"age": 20 + DAYS % 40, "salary": 38_000 + 10 * DAYS})
    genes = pd.DataFrame(np.random.default_rng(0).poisson(40_000, (6, 120))).add_prefix("gene")
    for frame in salaries, genes:
        assert load(saved(frame, "csv")).preparation.columns == list(frame)


@pytest.mark.parametrize("title", ["store_id", "StoreID", "zip", "Postal Code"])
def test_numbered_categories_describe(load, title):
    reading = load(saved(customers(60)[0].assign(**{title: 100 + DAYS % 7}), "csv"))
    assert reading.preparation.columns == MEASURES
    assert reading.table[title].tolist() == (100 + DAYS % 7).tolist()


@pytest.mark.parametrize("families", [list("abcdefghi"), [1, 1, 1, 2, 2, 2, 3, 3, 3]])
def test_plinks_components_are_features_of_individuals(load, families):
    components = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 3))).add_prefix("PC")
    ids = pd.DataFrame({"#FID": families, "IID": list("abcdefghi")})
    reading = load(saved(ids.join(components), "csv", sep="\t"))
    assert reading.ids == tuple("abcdefghi")
    np.testing.assert_array_equal(reading.relation.features, components)


@pytest.mark.parametrize("row", ["#q2:types\tnumeric\tnumeric", "no.\tpH\tm", "\t-\t-"])
def test_a_row_of_types_or_units_is_no_entity(load, row):
    reading = load(f"sample-id\tph\tdepth\n{row}\n31\t6.5\t2\n7\t7.5\t3\n12\t5\t1\n9\t6\t4\n")
    assert reading.ids == ("31", "7", "12", "9")
    assert reading.relation.features.tolist() == [[6.5, 2], [7.5, 3], [5, 1], [6, 4]]


def test_a_first_row_of_missing_values_is_no_row_of_units(load):
    assert load("x,y\n,n/a\n1.5,2\n3,4.5\n7,1\n").ids == ("1", "2", "3")


def test_parquets_decimals_are_numbers_and_its_bytes_describe(load):
    frame = pd.DataFrame({"price": [*map(Decimal, ["1.5", "2", "7.25", "2"])], "photo": b"\xff"})
    assert load(saved(frame, "parquet")).relation.features.tolist() == [[1.5], [2], [7.25], [2]]


def test_lists_of_whole_numbers_in_parquet_are_vectors(load):
    counts = np.random.default_rng(0).integers(9, size=(30, 4))
    reading = load(saved(pd.DataFrame({"counts": counts.tolist()}), "parquet"))
    assert reading.relation.features.tolist() == counts.tolist()
