"""One table gives one model, whether it comes as a frame, CSV, Parquet or XLSX."""

import datetime
import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import LABELS, as_text, command, generated
from numpy.testing import assert_allclose, assert_array_equal

import ordinalis
from ordinalis import OrdinalLinear

X, y = generated()
STEPS = np.digitize(X[:, 0], [-0.5, 0.5])
MINUTES = (100 * X[:, 0]).astype(int) + 600
FIRST_READING = Path(__file__).parent / "first-reading"

# Each column as a frame has it, and the numbers that it stands for.
NUMBERS = {
    "wait": (pd.to_timedelta(500 * X[:, 1].round(1), unit="h").round("h"), (500 * X[:, 1].round(1)).round() / 24),
    "clock": ([datetime.time(*divmod(minutes, 60)) for minutes in MINUTES], MINUTES / 1440),
    "far": (pd.Timestamp("2200-01-01").as_unit("ns") + pd.to_timedelta(MINUTES % 7, "D"), 109_575.0 + MINUTES % 7),
    "flag": (X[:, 2] > 0, X[:, 2] > 0),
}
# Each column of categories, and their codes.
CATEGORIES = {
    "truth": (X[:, 1] > 0, X[:, 1] > 0),
    "padded": ([["a", " a", "café ", "cafe\u0301", " "][row % 5] for row in range(150)], [0, 0, 1, 1, np.nan] * 30),
    "long": (2**60 + STEPS, STEPS),
    "single": (np.float32([0.1, 0.2, 0.7])[np.arange(150) % 3], np.arange(150) % 3),
}
FRAME = pd.DataFrame({name: column for name, (column, _) in (NUMBERS | CATEGORIES).items()})
PLAIN = np.column_stack([plain for _, plain in (NUMBERS | CATEGORIES).values()]).astype(float)
EXPECTED = OrdinalLinear(penalty=1, categorical=[4, 5, 6, 7]).fit(PLAIN, y).predict_proba(PLAIN)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def succeeds(*words):
    result = command(*words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def predicted(model, items):
    return pd.read_csv(io.StringIO(succeeds("predict", model, items)))


def fitted(items, *words):
    succeeds("fit", items, "--model", "linear", "-o", "model.json", *words)
    return ordinalis.load("model.json")


def to_workbook(table, path):
    xlsxwriter = pytest.importorskip("xlsxwriter")
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet, elapsed = book.add_worksheet(), book.add_format({"num_format": "[h]:mm"})
        # A spreadsheet holds long integers only as text.
        for place, (name, column) in enumerate(table.astype({"long": str}).items()):
            sheet.write_column(0, place, [name, *column.tolist()], elapsed if name in ("wait", "clock") else None)


def to_parts(table, path):
    Path(path).mkdir()
    Path(path, "_SUCCESS").touch()
    for part in range(15):
        table[10 * part : 10 * part + 10].rename_axis("__null_dask_index__").to_parquet(
            f"{path}/part.{part}.parquet", index=True
        )


@pytest.mark.parametrize(
    "save",
    [
        pd.DataFrame.to_csv,
        pd.DataFrame.to_parquet,
        lambda table, path: pl.from_pandas(table).write_parquet(path),
        to_parts,
        to_workbook,
    ],
    ids=["csv", "parquet", "polars", "parts", "xlsx"],
)
def test_a_file_and_its_frame_give_one_model_and_share_it(save):
    save(FRAME.assign(grade=y), "items")
    from_file = fitted("items", "--set", "penalty=1", "--categorical", ",".join(CATEGORIES))
    assert_allclose(predicted("model.json", "items").filter(like="p_"), EXPECTED, atol=1e-7)
    assert_allclose(from_file.predict_proba(FRAME), EXPECTED, atol=1e-7)
    OrdinalLinear(penalty=1, categorical=list(CATEGORIES)).fit(FRAME, y).save("model.json")
    assert_allclose(predicted("model.json", "items").filter(like="p_"), EXPECTED, atol=1e-7)


@pytest.mark.parametrize("form", [lambda frame: frame, pl.from_pandas, lambda frame: frame.astype(object)])
def test_every_frame_gives_that_model(form):
    model = OrdinalLinear(penalty=1, categorical=list(CATEGORIES)).fit(form(FRAME), y)
    assert_allclose(model.predict_proba(FRAME), EXPECTED, atol=1e-7)


@pytest.mark.parametrize(
    "form",
    [
        lambda keys: np.c_[keys, keys % 2],
        lambda keys: pd.DataFrame({"key": keys, "x": X[:, 1]}),
        lambda keys: pd.DataFrame({"key": pd.array([None, *keys[1:]], "Int64")}),
        lambda keys: pl.DataFrame({"key": [None, *keys[1:].tolist()]}),
    ],
)
def test_long_integers_are_categories_of_their_own_or_else_numbers(form):
    def scores(keys, **settings):
        return OrdinalLinear(penalty=1, **settings).fit(form(keys), y).predict_score(form(keys))

    assert_allclose(scores(2**60 + STEPS, categorical=[0]), scores(STEPS, categorical=[0]), atol=1e-9)
    assert_allclose(np.diff(scores(2**53 * STEPS)), np.diff(scores(2 * STEPS)), atol=1e-9)


def test_padding_makes_no_other_rater():
    filled = ordinalis.fill(None, ordinalis.Pairs([0, 1, 0], [1, 2, 2], 1, 0, rater=["ann", " ann", "bo "]))
    assert [(rater["name"], rater["votes"]) for rater in filled.raters] == [("ann", 2), ("bo", 1)]


def test_a_new_long_integer_is_unseen():
    model = OrdinalLinear(penalty=1, categorical=[0]).fit(2**60 + STEPS[:, None], y)
    with pytest.warns(ordinalis.NoteWarning, match=f'not seen in training.*"{2**60 + 3}"'):
        model.predict([[2**60 + 3]])


@pytest.mark.parametrize("library", [pd, pl])
def test_ordered_categories_in_parquet_are_the_scale(library):
    scale, grades = ["none", *LABELS], as_text(y).tolist()
    if library is pd:
        pd.DataFrame({"x": X[:, 0], "grade": pd.Categorical(grades, scale, ordered=True)}).to_parquet("items")
    else:
        pl.DataFrame({"x": X[:, 0], "grade": pl.Series(grades, dtype=pl.Enum(scale))}).write_parquet("items")
    assert fitted("items").grades_.tolist() == scale
    assert fitted("items", "--order", "high,mid,low").grades_.tolist() == LABELS[::-1]


def test_unordered_categories_in_parquet_are_no_scale():
    pd.DataFrame({"x": X[:, 0], "grade": pd.Categorical(as_text(y))}).to_parquet("items")
    assert "order is unknown" in command("fit", "items", "-o", "model.json").stderr


def test_an_index_that_parquet_keeps_in_its_metadata_names_the_items():
    index = pd.RangeIndex(500, 51, -3, name="id")
    pd.DataFrame({"x": X[:, 0], "grade": y}, index).to_parquet("items")
    assert fitted("items").terms_.tolist() == ["x"]
    assert_array_equal(predicted("model.json", "items").id, index)


def test_a_folder_that_is_not_one_table_is_refused():
    def error():
        return command("fit", "items", "-o", "model.json").stderr

    to_parts(pd.DataFrame({"x": [*X[:149, 0], np.inf], "grade": y}), "items")
    assert 'line 150, column "x"' in error()
    pd.DataFrame({"grade": y, "x": X[:, 0]}).to_parquet("items/part.20.parquet")
    assert 'its part "part.20.parquet" has the columns "grade", "x"' in error()
    Path("items/year=2024").mkdir()
    assert 'another folder, "year=2024"' in error()


@pytest.mark.parametrize("scale", [[0.1, 0.2, 0.3], [-0.1, 0, 0.1], None])
@pytest.mark.parametrize("blur", [np.float32, lambda grades: (grades + 0.1 + 0.2) - 0.3])
def test_rounding_errors_make_no_other_grade(scale, blur):
    grades = np.array(scale or [0, 0.5, 1])
    model = OrdinalLinear(grades=scale).fit(X, blur(grades[y]))
    assert_array_equal(model.predict(X), grades[OrdinalLinear().fit(X, y).predict(X)])


@pytest.mark.parametrize("form", [np.asarray, pd.Series])
def test_the_intervals_of_qcut_are_a_scale(form):
    bands, positions = pd.qcut(form(X[:, 0] + y), 3), pd.qcut(X[:, 0] + y, 3, labels=False)
    model, expected = OrdinalLinear().fit(X, bands), OrdinalLinear().fit(X, positions)
    assert_array_equal(model.predict(X), bands.dtype.categories[expected.predict(X)])
    assert model.score(X, bands) == expected.score(X, positions)


def test_booleans_are_grades_in_a_file_too():
    OrdinalLinear().fit(pd.DataFrame({"x": X[:, 0]}), y > 0).save("model.json")
    for name, grades in (("truths", y > 0), ("digits", 1 * (y > 0))):
        pd.DataFrame({"x": X[:, 0], "grade": grades}).to_csv(name, index=False)
    assert succeeds("evaluate", "model.json", "truths") == succeeds("evaluate", "model.json", "digits")


@pytest.mark.parametrize("origin", ["frame", "file"])
def test_models_of_the_first_release_keep_their_reading(origin):
    model, items = FIRST_READING / f"{origin}.json", FIRST_READING / "items.parquet"
    before = pd.read_csv(FIRST_READING / "scores.csv")
    assert_allclose(predicted(model, items).score, before[f"{origin} on file"], atol=1e-9)
    assert_allclose(
        ordinalis.load(model).predict_score(pd.read_parquet(items)), before[f"{origin} on frame"], atol=1e-9
    )
