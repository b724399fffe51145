"""The HTML pages, as text and in a real browser."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import LABELS, WRAPPERS, as_text, command, generated, generated_votes
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ordinalis
from ordinalis import OrdinalLinear, Pairs, Ratings, metrics, report

MARKUP = '<img src=x onerror="document.title=1"></td></svg><script>document.title=1</script>'


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if program is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def page_with_markup_in_every_name():
    (X, y), grades = generated(300), [f"{label} {MARKUP}" for label in LABELS]
    frame = pd.DataFrame(X).add_suffix(MARKUP).assign(kind=np.array([MARKUP, "b"])[np.arange(300) % 2])
    named, ids = np.array(grades)[y], np.array([f"{at}{MARKUP}" for at in range(300)])
    left, right, won, lost = generated_votes(y)
    pairs = Pairs(ids[left], ids[right], won, lost, rater=ids[left % 3])
    ratings = Ratings(ids, named, rater=ids[np.arange(300) % 3])
    model = OrdinalLinear(grades=grades).fit(frame[:200], named[:200])
    return report(model, frame, named, pairs=pairs, ratings=ratings, ids=ids)


def page_of_a_comparison():
    return report(ordinalis.compare(*generated(), {MARKUP: "linear", "other": "neighbors"}, folds=3))


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.parametrize("make", [page_with_markup_in_every_name, page_of_a_comparison])
def test_a_page_fits_its_screen_fetches_nothing_and_keeps_text_as_text(browser, tmp_path, make, width):
    make().save(tmp_path / "report.html")
    page, requests = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert len(requests) == 1
    assert page.locator("script, img").count() == 0
    assert "<script>" in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("section").count() == page.locator("section p.reading").count() > 3


def test_every_part_is_there():
    html = page_with_markup_in_every_name().html
    titles = ["Metrics", "Confusion", "Scores by grade", "Importances", "Calibration", "Odds ratios", "Worst misses"]
    titles += ["Grades along the main features", "Fit to the votes", "Raters' votes", "Raters' grades"]
    assert [title for title in titles if f"<h2>{title}</h2>" not in html] == []


def test_its_figures_are_the_metrics_of_every_estimator(estimator):
    (X, y), (X_new, y_new) = generated(), generated(200, seed=1)
    model = estimator(grades=LABELS).fit(X, as_text(y))
    error = metrics.mae(as_text(y_new), model.predict(X_new), LABELS)
    guess = min(np.abs(y_new - grade).mean() for grade in range(3))
    assert f'<b>{error:.3f}</b></td><td class="faint">{guess:.3f}<' in report(model, X_new, as_text(y_new)).html


def test_pipelines_wrappers_and_training_items():
    (X, y), (X_new, y_new) = generated(), generated(200, seed=1)
    for inner in [OrdinalLinear(), *WRAPPERS]:
        pipeline = make_pipeline(StandardScaler(), inner).fit(X, y)
        assert f"<b>{metrics.mae(y_new, pipeline.predict(X_new)):.3f}</b>" in report(pipeline, X_new, y_new).html
    with pytest.warns(UserWarning, match="as many items and grades"):
        assert report(OrdinalLinear().fit(X, y), X, y)._repr_html_().startswith("<iframe")


def test_the_command_line_writes_both_pages(tmp_path):
    X, y = generated()
    items, model, page = (tmp_path / name for name in ("items.csv", "model.json", "report.html"))
    pd.DataFrame(X, columns=["a", "b", "c"]).assign(grade=y).to_csv(items, index=False)
    assert command("fit", items, "-o", model).returncode == command("report", model, items, "-o", page).returncode == 0
    assert "The auto model" in page.read_text(encoding="utf-8")
    assert command("compare", items, "--models", "linear,margin", "--report", page).returncode == 0
    assert "2 models compared" in page.read_text(encoding="utf-8")
