"""The reader against known matrices and tables, written as people and tools write them."""

import gzip
import io
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from evoclust.readers import read

FORMATS = Path(__file__).parents[1] / "data" / "formats"
SAMPLES = sorted({path.name for path in FORMATS.iterdir()} - {"README.md", "expected_labels.csv"})
D = np.load(FORMATS / "square.npy")
NAMES = pd.read_csv(FORMATS / "expected_labels.csv")["id"].tolist()
MATRIX = pd.DataFrame(D, NAMES, NAMES)
TABLE = "id,x,y\na,1.5,20\nb,2.5,10\nc,-4,30\nd,0.5,25\n"
FEATURES = [[1.5, 20], [2.5, 10], [-4, 30], [0.5, 25]]


def distances(reading, names=None):
    order = [list(reading.ids).index(name) for name in names or reading.ids]
    return reading.relation.block(np.array(order), np.array(order))


def saved(save, content):
    file = io.BytesIO()
    save(file, content)
    return file.getvalue()


@pytest.mark.parametrize("sample", SAMPLES)
def test_each_sample_reads_as_the_reference_matrix(sample):
    reading = read(FORMATS / sample, kind="similarity" if sample == "fastani.matrix" else None)
    names = reading.relation.names or NAMES
    places = [next(at for at, n in enumerate(NAMES) if name.startswith(n)) for name in names]
    expected, found = D[np.ix_(places, places)], distances(reading)
    if sample in ("mothur_column_cutoff.dist", "sparse_csr.npz"):
        expected[expected > 0.05] = np.inf
    if sample.startswith("fastani"):
        expected[expected == D.max()] = np.inf
    scale = 1000 if sample.startswith("snp") else 100 if sample.startswith("fastani") else 1
    assert len(names) == (10 if "cutoff" in sample else 12)
    np.testing.assert_allclose(found / scale, expected, atol=1e-9)


def pair_list(frame, **options):
    return frame.stack().reset_index().to_csv(**{"index": False, "header": False} | options)


LOWER, UPPER = np.tri(12, dtype=bool), np.tri(12, dtype=bool).T
RAGGED = "".join(f"{n},{','.join(map(str, D[i, i:]))}\n" for i, n in enumerate(NAMES))
MATRIX_FORMS = {
    "shuffled columns": MATRIX[sorted(NAMES, key=lambda name: name[1:])].to_csv(),
    "column case and padding": MATRIX.rename(columns=lambda n: f" {n.upper()} ").to_csv(),
    "numbered columns": MATRIX.set_axis(range(12), axis=1).to_csv(),
    "names last": MATRIX.assign(name=NAMES).to_csv(index=False),
    "a column of remarks": MATRIX.assign(remarks="checked").to_csv(),
    "no header": MATRIX.to_csv(header=False),
    "upper triangle": MATRIX.where(UPPER).to_csv(),
    "upper triangle, flush left": RAGGED,
    "upper triangle in PHYLIP": "12\n" + RAGGED.replace(",", " "),
    "lower triangle, no header": MATRIX.where(~UPPER).to_csv(header=False),
    "lower triangle among zeros": MATRIX.where(LOWER, 0).to_csv(),
    "dashes on the diagonal": MATRIX.mask(LOWER & UPPER).to_csv(na_rep="-"),
    "title and comments": "Distances,,\n\n# made today\n" + MATRIX.to_csv() + ",,,\n# end\n",
    "R's print of a dist": MATRIX.where(~UPPER).iloc[1:, :-1].to_string(na_rep=""),
    "upper triangle, trimmed": MATRIX.where(~LOWER).iloc[:-1, 1:].to_csv(),
    "stars on the diagonal": MATRIX.mask(LOWER & UPPER).to_csv(na_rep="*"),
    "row numbers before the names": MATRIX.reset_index().to_csv(),
    "percent signs": MATRIX.map(lambda cell: f"{cell}%" if cell else "0").to_csv(),
    "old Mac line ends": MATRIX.to_csv(lineterminator="\r"),
    "trailing separators": MATRIX.to_csv(sep=";", lineterminator=";\n"),
    "quoted decimal commas": MATRIX.to_csv(decimal=","),
    "blanks and decimal commas": MATRIX.to_csv(sep=" ", decimal=","),
    "aligned by blanks": MATRIX.to_string(),
    "gzip": gzip.compress(MATRIX.to_csv().encode()),
    "pairs": pair_list(MATRIX),
    "pairs with a header and an index": pair_list(MATRIX, index=True, header=["a", "b", "d"]),
    "pairs in one direction": pair_list(MATRIX.where(~LOWER), header=["a", "b", "distance"]),
}


@pytest.mark.parametrize("form", MATRIX_FORMS)
def test_forms_of_a_matrix(load, form):
    reading = load(MATRIX_FORMS[form])
    assert reading.kind == "distance"
    np.testing.assert_allclose(distances(reading, NAMES), D)


R_TABLE = '"","name","x","y"\n"1","a",1.5,20\n"2","b",2.5,10\n"3","c",-4,30\n"4","d",.5,25'
TABLE_FORMS = {
    "plain": TABLE,
    "byte-order mark and CRLF": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "semicolons and decimal commas": "sep=;\n" + TABLE.replace(",", ";").replace(".", ","),
    "padding": TABLE.replace(",", " , "),
    "empty margins": ",,,,\n," + TABLE.replace("\n", ",\n,"),
    "export details": "Rows,4\n" + TABLE,
    "no corner": TABLE.removeprefix("id,"),
    "no header": TABLE.removeprefix("id,x,y\n"),
    "commented header": "# " + TABLE,
    "statistics": TABLE + "Mean,0.1,21\nSD,2.5,7\nMax,2.5,30\n",
    "units": TABLE.replace("y\n", "y\n,cm,kg\n"),
    "a title that wraps": TABLE.replace("x", '"x\n(cm)"'),
    "no-break spaces": TABLE.replace(",", "\xa0,"),
    "signs": "id;x;y\na;1,5 %;$20\nb;2,5 %;$10\nc;\u22124 %;$30\nd;0,5 %;$25\n",
    "pandas' index": pd.read_csv(io.StringIO(TABLE)).to_csv(),
    "pandas' index twice": pd.read_csv(io.StringIO(R_TABLE)).to_csv(),
    "R's row names": R_TABLE,
}


@pytest.mark.parametrize("form", TABLE_FORMS)
def test_forms_of_a_feature_table(load, form):
    reading = load(TABLE_FORMS[form])
    assert reading.ids == ("a", "b", "c", "d")
    assert reading.relation.features.tolist() == FEATURES


SURROUNDINGS = {
    "a title with commas": "Smith, Jones, Lee, Wu, and Kim (2020)\n\n{}",
    "a note after a blank line": "{}\nMeasured twice\n",
    "captions": "{}Source: Smith, 2020\nNote: rounded,,\n",
    "a row count": "{}(12 rows)\n",
    "a total": "{}Total,,85\n",
    "an end-of-file mark": "{}\x1a",
}


@pytest.mark.parametrize("form", SURROUNDINGS)
@pytest.mark.parametrize(
    "text",
    [TABLE, MATRIX.to_csv(), pair_list(MATRIX, header=["a", "b", "d"])],
    ids=["features", "matrix", "pairs"],
)
def test_what_surrounds_a_table_is_skipped(load, text, form):
    clean, reading = load(text), load(SURROUNDINGS[form].format(text))
    assert reading.ids == clean.ids
    np.testing.assert_array_equal(distances(reading), distances(clean))


def test_skipped_lines_are_quoted_and_a_repeated_header_is_not_data(load):
    reading = load(TABLE + "id,x,y\ne,7,7\nSource: us\n")
    assert reading.ids == ("a", "b", "c", "d", "e")
    assert "skipped 2 line(s) by the data: 'id,x,y', 'Source: us'" in reading.notes


@pytest.mark.parametrize("last", ["Max", "SD", "#7", "(none)", "Chr 1: a"])
def test_a_last_row_of_data_is_no_footer(load, last):
    assert load(f"{TABLE}\n{last},7,7\n").ids[-1] == last


@pytest.mark.parametrize("last", ["Total", "#7", "Note: a"])
@pytest.mark.parametrize("kept", [LOWER | UPPER, ~LOWER], ids=["square", "upper"])
def test_the_last_entity_of_a_matrix_is_no_footer(load, last, kept):
    names = [*NAMES[:-1], last]
    reading = load(pd.DataFrame(D, names, names).where(kept).to_csv())
    np.testing.assert_allclose(distances(reading, names), D)


@pytest.mark.parametrize(
    ("cells", "decimal"),
    [("1,234.5;4,092", "."), ("1.234,5;4.092", ","), ("1\u202f234,5;4\xa0092", None)],
)
def test_thousands_are_read_once_the_decimal_mark_is_certain(load, cells, decimal):
    reading = load(f"id;x;y\na;{cells}\nb;1;2\nc;3;5\n", decimal=decimal)
    assert reading.relation.features[0].tolist() == [1234.5, 4092]


@pytest.mark.parametrize("title", ["subject", "Sample No.", "code", "customerid"])
def test_a_column_of_codes_is_not_taken_for_a_feature(load, title):
    text = f"{title},x,y\n4388,1.5,20\n1207,2.5,10\n9051,-4,30\n3310,0.5,25\n"
    with pytest.raises(ValueError, match="id_column="):
        load(text)
    assert load(text, id_column=title).relation.features.tolist() == FEATURES


@pytest.mark.parametrize("layout", ["matrix", "pairs", "features"])
def test_names_are_kept_exactly(load, layout):
    names = ["001", "1", "NA", "nan", "Zoë", "=1+1", "a, b", 'say "x"', "#7", "1e3", "True", "-"]
    matrix = pd.DataFrame(D, names, names)
    text = {
        "matrix": matrix.to_csv(),
        "pairs": pair_list(matrix, header=["source", "target", "value"]),
        "features": pd.DataFrame(D[:, :2], names, ["x", "y"]).to_csv(index_label="id"),
    }
    assert list(load(text[layout]).ids) == names


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("diagonal", [0, -1])
def test_a_triangle_larger_than_the_sample_of_rows(load, header, diagonal):
    matrix = squareform(pdist(np.random.default_rng(0).random((160, 2)))).round(3)
    frame = pd.DataFrame(matrix).add_prefix("s").add_prefix("s", axis=0)
    text = frame.where(np.tri(160, k=diagonal, dtype=bool)).to_csv(header=header)
    ragged = "\n".join(line.rstrip(",") for line in text.splitlines())
    np.testing.assert_allclose(distances(load(ragged)), matrix)


def test_columns_renamed_by_r_are_matched(load):
    names = [f"{at}-{name}" for at, name in enumerate(NAMES)]
    frame = pd.DataFrame(D, names, [f"X{name.replace('-', '.')}" for name in names])
    np.testing.assert_allclose(distances(load(frame.iloc[:, ::-1].to_csv()), names), D)


@pytest.mark.parametrize("write", [pd.DataFrame.to_csv, pair_list])
def test_directions_are_averaged_and_the_largest_gap_reported(load, write):
    uneven = MATRIX.copy()
    uneven.loc["Avrel", "Fenwa"] += 0.02
    uneven.loc["Dorna", "Hastu"] = np.nan
    uneven.loc["Kwenth", "Lurvo"] = uneven.loc["Lurvo", "Kwenth"] = np.nan
    expected = D.copy()
    expected[0, 5] = expected[5, 0] = D[0, 5] + 0.01
    expected[10, 11] = expected[11, 10] = np.inf
    reading = load(write(uneven))
    np.testing.assert_allclose(distances(reading, NAMES), expected)
    assert "largest gap is 0.02, between 'Avrel' and 'Fenwa'" in str(reading)
    assert "1 of 66 pairs have no value" in str(reading)


def test_a_matrix_of_several_tiles_is_combined_and_its_file_left_alone(tmp_path):
    rng = np.random.default_rng(0)
    uneven = squareform(pdist(rng.random((700, 2)))) * rng.uniform(1, 1.1, (700, 700))
    uneven[3, 600] = uneven[600, 3] = np.nan
    np.save(tmp_path / "uneven.npy", uneven)
    reading = read(tmp_path / "uneven.npy")
    expected = np.where(np.isnan(uneven), np.inf, (uneven + uneven.T) / 2)
    np.testing.assert_allclose(distances(reading), expected)
    assert f"{np.nanmax(abs(uneven - uneven.T)):.4g}" in str(reading)
    assert "1 of 244,650 pairs" in str(reading)
    np.testing.assert_array_equal(np.load(tmp_path / "uneven.npy"), uneven)


def test_infinite_similarity_is_closest_and_a_zero_distance_is_a_pair(load):
    similar = load("a b inf\nb c 7\nc d 2\n", kind="similarity")
    assert distances(similar)[0, 1] == distances(similar)[1, 2] == 0
    assert distances(load("a b 0\nb c 7\n", kind="distance"))[0].tolist() == [0, 0, np.inf]


def test_numbered_pairs_need_a_kind(load):
    text = pair_list(pd.DataFrame(D))
    with pytest.raises(ValueError, match="kind='distance' or kind='features'"):
        load(text)
    np.testing.assert_allclose(distances(load(text, kind="distance")), D)
    assert load(text, kind="features").relation.features.shape == (144, 3)


SIMILAR = (1 - MATRIX).where(~(LOWER & UPPER))
REFUSED = {
    "pass kind='similarity'": SIMILAR.to_csv(),
    "alike entities have large values": SIMILAR.fillna(0).to_csv(),
    "the diagonal is neither": (MATRIX + 0.05).to_csv(),
    "square but not symmetric": "id,a,b,c\np,9,2,3\nq,4,5,1\nr,7,8,9\n",
    "longer than the header": "x,y\n1,5,2,5\n3,5,4,1\n7,1,1,2\n",
    "no diagonal to tell by": "a b 0.5\nb c 0.7\n",
    "no row for the column 'Lurvo'": MATRIX[:-1].to_csv(),
    "no column for the row 'Other'": MATRIX.rename(index={"Dorna": "Other"}).to_csv(),
    "must be square": MATRIX[:8].to_csv(index=False, header=False),
    "2 rows have the name 'Avrel'": MATRIX.rename(index={"Dorna": "Avrel"}).to_csv(),
    "'AVREL' and 'Avrel' are nearly": pair_list(MATRIX).replace("Avrel", "AVREL", 1),
    "first pair's value": pair_list(MATRIX).replace("0.0", "#DIV/0!", 1),
    "line 3 has 2 cells where others have 3": TABLE.replace("2.5,", ""),
    "line 3, column 'y': the value is infinite": TABLE.replace("10", "inf"),
    "line 4, column 'x': 'oops' is not a number": TABLE.replace("-4", "oops"),
    "'(4)' is not a number": "(4),1.5\n(5),2.5\n(6),3.5\n",
    "line 3, column 'y': this number and the first have different": TABLE.replace("10", "10%"),
    "needs decimal='.' if ',' marks thousands": TABLE.replace("10", '"1,000"'),
    "line 1, column '3': there is no value, and the names occur nowhere else": "Strains, 2024\n"
    + pair_list(MATRIX),
    "encoding='utf-16-le'": TABLE.replace(",", "\t").encode("utf-16-le"),
    "line 42 has more cells": TABLE + "e,1,2\n" * 36 + "f,g,1,2\nh,1,2\n",
    "never closed": TABLE + '"e,1,2\n',
    "column 'label' seems to name, label or date": TABLE.replace("y", "label"),
    "decimals or thousands": 'id,x\na,"1,200"\nb,"3,400"\n',
    "header=True or header=False": "land,2019,2020,2021\na,5,9,7\nb,3,1,2\n",
    "'Dorna' has 11 values, not 12": (FORMATS / "phylip_square.phy")
    .read_text()
    .replace("Dorna      0.011000", "Dorna"),
    "announces 900000000 entities": "900000000\na 0 1\nb 1 0\n",
    "encoding='cp1252'": TABLE.replace("a", "é").encode("cp1252"),
    "damaged or cut short": gzip.compress(TABLE.encode())[:-12],
    "the file is damaged": saved(np.save, D)[:-8],
    "holds no data": "\n\n",
    "not the pairs of any number": saved(np.save, np.ones(7)),
    "Python objects": saved(np.save, np.array([{}, {}])),
}


@pytest.mark.parametrize("message", REFUSED)
def test_doubtful_and_damaged_files_are_refused_with_the_cause(load, message):
    with pytest.raises(ValueError) as refusal:  # noqa: PT011
        load(REFUSED[message])
    assert message in str(refusal.value)


def test_options_settle_what_was_refused(load):
    years = "land,2019,2020,2021\na,5,9,7\nb,3,1,2\n"
    assert load(years, header=True).ids == ("a", "b")
    assert load(years, header=False, kind="features").ids == ("land", "a", "b")
    assert load('id,x\na,"1,200"\nb,"3,400"\n', decimal=",").relation.features[0, 0] == 1.2
    assert load(TABLE.replace("a", "é").encode("utf-16"), encoding="utf-16").ids[0] == "é"
    assert load(TABLE.replace(",", ":"), separator=":").relation.features.tolist() == FEATURES
    np.testing.assert_allclose(distances(load(SIMILAR.to_csv(), kind="similarity")), D)
    np.testing.assert_allclose(distances(load(pair_list(SIMILAR), kind="similarity"), NAMES), D)


def test_choosing_columns(load):
    text = "x,code,ward,y\n1.5,70,p,20\n2.5,31,p,10\n-4,55,q,30\n0.5,12,q,25\n"
    for options in {"drop": ["WARD"]}, {"columns": ["x", "4"]}:
        reading = load(text, id_column="code", **options)
        assert reading.ids == ("70", "31", "55", "12")
        assert reading.relation.features.tolist() == FEATURES
    with pytest.raises(ValueError, match="no column 'z'; choose from 'x', 'code'"):
        load(text, columns=["z"])


@pytest.mark.parametrize("title", ["", "ID", "patient_id", "n"])
def test_row_numbers_are_names_not_features(load, title):
    reading = load(pd.DataFrame(D[:, :2], range(5, 17), ["x", "y"]).to_csv(index_label=title))
    assert reading.ids[:2] == ("5", "6")
    np.testing.assert_allclose(reading.relation.features, D[:, :2])


def test_whole_numbers_and_truth_values_are_features(load):
    colours = np.random.default_rng(0).integers(0, 256, (500, 3))
    for values in colours, colours > 99:
        reading = load(pd.DataFrame(values, columns=["r", "g", "b"]).to_csv(index=False))
        np.testing.assert_array_equal(reading.table, values)
        assert reading.preparation.columns == ["r", "g", "b"]


@pytest.mark.parametrize("header", [False, True, [31, 7, 12, 90, 4, 55]])
def test_a_matrix_of_whole_numbers_is_told_from_its_numeric_header(load, header):
    line = abs(np.subtract.outer(range(6), range(6)))
    reading = load(pd.DataFrame(line).to_csv(index=False, header=header))
    np.testing.assert_array_equal(distances(reading), line)


def test_missing_values_and_scaling(load):
    holed = TABLE.replace("10", "NA")
    assert load(holed, missing="drop").ids == ("a", "c", "d")
    assert load(holed, missing="median").relation.features[1, 1] == 25
    standard = load(TABLE, scale="standard").relation.features
    np.testing.assert_allclose([standard.mean(0), standard.std(0)], [[0, 0], [1, 1]], atol=1e-12)
    assert load(TABLE, scale="minmax").relation.features[:, 1].tolist() == [0.5, 0, 1, 0.75]
    assert distances(load(TABLE, metric="manhattan"))[0, 1] == 11
    with pytest.raises(ValueError, match="scale='standard' is for feature tables"):
        load(MATRIX.to_csv(), scale="standard")


def test_places_are_measured_in_kilometres(load):
    reading = load("city,Longitude,Latitude\nParis,2.352,48.857\nLondon,-0.128,51.507\nPole,0,90\n")
    assert distances(reading)[0, 1] * reading.unit == pytest.approx(344, abs=1)
    with pytest.raises(ValueError, match="151, which is no latitude"):
        load("a,b\n151,-33.9\n2.4,48.9\n0.5,3\n", metric="haversine")


def test_one_of_several_sheets_with_tables_must_be_named(load):
    book = openpyxl.Workbook()
    book.active.append(["Notes of", 2024])
    for title, factor in ("first", 1), ("second", 2):
        sheet = book.create_sheet(title)
        sheet.append([None, "id", "x", "y"])
        for name, (x, y) in zip(["001", "NA", 3, "d"], FEATURES, strict=True):
            sheet.append([None, name, x * factor, y])
    content = saved(lambda file, book: book.save(file), book)
    with pytest.raises(ValueError, match="pass sheet='first' or sheet='second'"):
        load(content)
    assert load(content, sheet="first").ids == ("001", "NA", "3", "d")
    assert load(content, sheet="first").relation.features.tolist() == FEATURES
    assert load(content, sheet="second").relation.features[0, 0] == 3


def test_numpy_files(load):
    assert load(saved(np.save, FEATURES)).relation.features.tolist() == FEATURES
    np.testing.assert_allclose(distances(load(saved(np.savez, D))), D)
    one_way = sparse.coo_array(([0.0, 2.0], ([0, 2], [1, 1])), shape=(4, 4))
    assert distances(load(saved(sparse.save_npz, one_way)))[1].tolist() == [0, 0, 2, np.inf]


@pytest.mark.parametrize("seed", range(80))
def test_random_files_are_read_exactly_or_refused(load, seed):
    rng = np.random.default_rng([seed, int(os.environ.get("FUZZ_ROUND", 0))])

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    size, digits = pick(5, 9, 45), pick(0, 2, 6)
    points = (rng.normal(size=(size, pick(1, 2, 7))) * pick(30, 5000)).round(digits)
    matrix = squareform(pdist(points)).round(digits)
    pattern = pick("s{}", "{}", "{:04}", "id_{}", "strain {} x", "é;{}", "#{}", "gi|{}|")
    names = [pattern.format(number) for number in rng.permutation(size) + pick(0, 700)]
    style = {"sep": pick(",", ";", "\t", " "), "decimal": pick(".", ".", ",")}
    style |= {"float_format": f"%.{digits}f", "lineterminator": pick("\n", "\r\n")}
    layout = pick("features", "matrix", "pairs")
    if layout == "features":
        frame = pd.DataFrame(points, names).add_prefix("f")
        text, matrix = (
            frame.to_csv(index_label=pick("id", "name"), **style),
            squareform(pdist(points)),
        )
    elif layout == "pairs":
        text = pair_list(
            pd.DataFrame(matrix, names, names), header=pick(False, list("abd")), **style
        )
    else:
        kept = pick(np.ones((size, size)), np.tri(size), np.tri(size, k=-1), np.tri(size).T) > 0
        frame = pd.DataFrame(matrix, names, names).where(kept)
        frame = frame.iloc[:, pick(np.arange(size), rng.permutation(size))]
        text = frame.to_csv(index_label=pick("", "name", "tool"), na_rep=pick("NA", "-"), **style)
    text = pick("", "", "Results\n\n", "# a tool, 1.0\n") + text + pick("", "", "\nSource: us\n")
    try:
        reading = load(text)
    except ValueError as error:
        assert "=" in str(error), text  # noqa: PT017  # a question, with the option that answers it
    else:
        assert sorted(reading.ids) == sorted(names), text
        np.testing.assert_allclose(distances(reading, names), matrix, atol=1e-6, err_msg=text)


@pytest.mark.parametrize("sample", SAMPLES)
def test_damaged_samples_give_a_reading_or_a_value_error(load, sample):
    rng = np.random.default_rng(int(os.environ.get("FUZZ_ROUND", 0)))
    original = (FORMATS / sample).read_bytes()
    scraps = [
        b"",
        b"\n",
        b",",
        b"\t",
        b'"',
        b" ",
        b"#",
        b"-",
        b"inf",
        b"NA",
        b"1e999",
        b"\0",
        b"\xff",
    ]
    for _ in range(8):
        content = bytearray(original)
        for _ in range(rng.integers(1, 4)):
            start = rng.integers(min(len(content), rng.choice([30, 10_000])) + 1)
            content[start : start + rng.choice([0, 1, 9, 10_000])] = scraps[
                rng.integers(len(scraps))
            ]
        try:
            reading = load(bytes(content), sample)
        except ValueError as error:
            assert "\n" not in str(error)  # noqa: PT017
        else:
            assert not np.isnan(distances(reading)).any()
