"""SPSS and Stata files, as ReadStat and pandas write them."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from conftest import command
from numpy.testing import assert_allclose

import ordinalis
from ordinalis import NoteWarning, OrdinalLinear, read_table

pyreadstat = pytest.importorskip("pyreadstat")

RANDOM = np.random.default_rng(0)
SURVEY = pd.DataFrame({"age": RANDOM.integers(18, 90, 200), "région": RANDOM.integers(1, 4, 200)})
SURVEY["answer"] = 1 + np.digitize(SURVEY.age / 30 + RANDOM.logistic(size=200), [0.5, 2, 3])
SURVEY.loc[:9, "answer"] = 8
SURVEY["day"] = pd.date_range("2024-01-01", periods=200)
SURVEY["remark"] = ["very good " * 300, "", "no", "yes"] * 50
SCALE = ["never", "seldom", "3", "always"]
LABELS = {
    "answer": {1: "never", 2: "seldom", 4: "always", 8: "don't know"},
    "région": {1: "west", 2: "north", 3: "Île"},
    "age": {89: "89 or older"},
}
FORMULA = "answer ~ age + région"


def write(path, kind, declares=True):
    if kind.endswith("sav"):
        missing = {"answer": [{"lo": 7, "hi": 9}], "remark": ["no"]} if declares else None
        options = {"row_compress": kind == "packed.sav", "compress": kind == "zsav"}
        pyreadstat.write_sav(SURVEY, path, variable_value_labels=LABELS, missing_ranges=missing, **options)
    else:
        table = SURVEY.assign(answer=SURVEY.answer.mask(declares & (SURVEY.answer == 8)))
        labels = LABELS | {"answer": {code: LABELS["answer"][code] for code in (1, 2, 4, 8)[: 3 if declares else 4]}}
        if kind == "114":
            table = table.drop(columns="remark")
        names = {"région": "region"} if kind != "118" else {}
        labels = {names.get(name, name): own for name, own in labels.items()}
        options = {"version": int(kind), "convert_dates": {"day": "td"}, "value_labels": labels}
        table.rename(columns=names).to_stata(path, write_index=False, **options)
    return path


@pytest.mark.parametrize("kind", ["sav", "packed.sav", "zsav", "114", "117", "118"])
def test_values_labels_and_missing_codes_are_read(kind, tmp_path):
    path = write(tmp_path / "survey", kind)
    table = read_table(path, categorical=["answer"]).rename(columns={"region": "région"})
    assert table.answer.cat.categories.tolist() == SCALE
    assert (table.answer.cat.codes == SURVEY.answer.replace(8, 0) - 1).all()
    assert table.région.tolist() == SURVEY.région.map(LABELS["région"]).tolist()
    assert (table.age == SURVEY.age).all()
    assert (table.day == (SURVEY.day - pd.Timestamp("1899-12-30")).dt.days).all()
    if kind != "114":
        expected = [SURVEY.remark[0].strip(), "", "" if "sav" in kind else "no", "yes"]
        assert table.remark.fillna("")[:4].tolist() == expected
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert (read_table(path, numeric=["answer"]).answer[10:] == SURVEY.answer[10:]).all()


@pytest.mark.parametrize("kind", ["sav", "118"])
def test_one_command_fits_on_the_labels_scale(kind, tmp_path):
    saved, answered = tmp_path / "model.json", SURVEY[10:].assign(région=SURVEY.région.map(LABELS["région"]))
    expected = OrdinalLinear(formula=FORMULA).fit(answered)
    path = write(tmp_path / "declared", kind)
    result = command("fit", path, "--formula", FORMULA, "-o", saved)
    assert 'follows its codes: 1 "never" < 2 "seldom" < 3 < 4 "always"' in result.stderr
    assert ordinalis.load(saved).grades == SCALE
    assert_allclose(ordinalis.load(saved).coef_, expected.coef_)

    command("fit", path, "--formula", FORMULA, "--order", "1,2,3,4", "--numeric", "région", "-o", saved)
    assert_allclose(ordinalis.load(saved).coef_, OrdinalLinear(formula=FORMULA).fit(SURVEY[10:]).coef_)

    path = write(tmp_path / "undeclared", kind, declares=False)
    assert '"don\'t know" look like no answer' in command("fit", path, "--formula", FORMULA, "-o", saved).stderr
    result = command("fit", path, "--formula", FORMULA, "--missing-codes", "answer=8", "-o", saved)
    assert "warning" not in result.stderr
    assert_allclose(ordinalis.load(saved).coef_, expected.coef_)
    assert command("evaluate", saved, path).returncode == 0


def test_the_encoding_of_an_old_stata_file_is_said_and_can_be_named(tmp_path):
    table, path = pd.DataFrame({"word": ["café", "Spaß"]}), tmp_path / "old.dta"
    table.to_stata(path, version=117, write_index=False)
    with pytest.warns(NoteWarning, match="read as windows-1252"):
        assert read_table(path).to_dict("list") == table.to_dict("list")
    pyreadstat.write_dta(table, path, version=13)
    assert read_table(path, encoding="utf-8").to_dict("list") == table.to_dict("list")
    table["essay"] = ["très bien, été " * 300 + "!", "naïve"]
    table.to_stata(path, version=118, write_index=False)
    assert read_table(path).to_dict("list") == table.to_dict("list")


def test_codes_that_share_a_label_stay_apart(tmp_path):
    labels = {"answer": {1: "low", 2: "middle", 3: "middle", 4: "high", 8: "refused"}}
    pyreadstat.write_sav(SURVEY, tmp_path / "survey.sav", variable_value_labels=labels)
    with pytest.warns(NoteWarning, match="codes for no answer"):
        table = read_table(tmp_path / "survey.sav", missing_codes={"answer": [8]})
    assert table.answer.cat.categories.tolist() == ["low", "middle (2)", "middle (3)", "high"]


@pytest.mark.parametrize("kind", ["sav", "packed.sav", "zsav", "114", "118"])
def test_a_file_that_is_cut_short_is_refused(kind, tmp_path):
    path = write(tmp_path / "survey", kind)
    whole = path.read_bytes()
    for length in (20, 300, len(whole) // 2, len(whole) * 9 // 10):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="cannot be read as"):
            read_table(path)


@pytest.mark.parametrize("name", ["gss.sav", "gss.dta"])
def test_the_general_social_survey_has_the_values_that_pyreadstat_reads(name, real_data, tmp_path):
    folder = real_data / "surveys"
    expected = pd.read_csv(folder / "expected-from-sav.csv")
    table = read_table(folder / name, categorical=["childs"])
    assert list(table) == list(expected)
    for column, values in expected.items():
        if values.dtype.kind in "if":
            assert_allclose(table[column], values, rtol=1e-9, err_msg=column)
        else:
            assert table[column].astype(object).fillna("").tolist() == values.fillna("").tolist(), column
    words = ["fit", folder / name, "--formula", "spanking ~ age + female", "-o", tmp_path / "model.json", "--json"]
    grades = json.loads(command(*words).stdout)["grades"]
    assert grades == ["strongly agree", "agree", "disagree", "strongly disagree"]
