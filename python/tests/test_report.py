"""`accrete report`, as Chromium shows it."""

import json
import re
from pathlib import Path

import pytest
from browser import MARKUP
from conftest import FEATURES, QUICK, houses

DATA = Path(__file__).parents[2] / "tests/data"
CLASS_PLOTS = {"ROC curve", "Precision and recall", "Calibration"}
NUMBER_PLOTS = {"Residuals by prediction", "Labels by prediction", "Distribution of residuals"}
SEARCH_PLOTS = {
    "The objective of every candidate, by iteration",
    "The score of every subnetwork alone, by iteration",
}
PAGE_DATA = re.compile(r'(?<=id="data">)[^<]*')


@pytest.fixture
def fit(cli, tmp_path):
    """Fits m.accrete on train.csv, which has these rows."""

    def run(table, *flags, **spec):
        table.to_csv(tmp_path / "train.csv", index=False)
        (tmp_path / "spec.json").write_text(json.dumps({**QUICK, "iterations": 2, **spec}))
        cli("fit", "train.csv", "--spec", "spec.json", "--out", "m.accrete", *flags)

    return run


@pytest.fixture
def show(cli, browser, tmp_path):
    """Opens a model's report, and gives its plots once they are drawn."""

    def run(model="m.accrete", *rows):
        cli("report", model, *rows, "--out", "report.html")
        browser.open((tmp_path / "report.html").as_uri())
        plots = browser.plots()
        assert browser.errors() == []
        return set(plots)

    return run


def labelled(*labels, rows=600, seed=0):
    return houses(rows, seed)[[*FEATURES, *labels]]


def scores_of(cli):
    """Those of the ensemble, and of each of its members."""
    iterations = json.loads(cli("inspect", "m.accrete", "--json").stdout)["iterations"]
    winner = next(one for one in iterations[-1]["candidates"] if one["included"])
    trained = {one["name"]: one for iteration in iterations for one in iteration["subnetworks"]}
    members = [trained[member["name"]] for member in winner["members"]]
    return [one["evaluation"]["scores"][0] for one in [winner, *members]]


def numbers_in(text):
    return [float(number) for number in re.findall(r"\d+\.\d+", text)]


@pytest.mark.parametrize(
    ("label", "task", "expected"),
    [
        ("sold", "binary", CLASS_PLOTS),
        ("band", "multiclass", CLASS_PLOTS),
        ("amenities", "multilabel", CLASS_PLOTS),
        ("price", "regression", NUMBER_PLOTS),
        ("visits", "poisson", NUMBER_PLOTS),
        ("price", "quantile", {"Coverage of the quantiles"}),
    ],
)
def test_every_kind_of_head_has_its_plots(fit, show, browser, tmp_path, label, task, expected):
    fit(labelled(label), label=label, task=task)
    plots = show()
    assert plots >= {*expected, *SEARCH_PLOTS, "The importance of each column"}
    assert any(plot.startswith("Dependence on") for plot in plots)
    assert bool(browser.find(".confusion")) == (task in ("binary", "multiclass"))
    assert not re.search(r"NaN|undefined|null|\[object", browser.text())
    assert browser.requests() == [(tmp_path / "report.html").as_uri()]
    browser.resize(360)
    browser.wait(lambda: not browser.scrolls_sideways())
    assert set(browser.plots()) == plots


def test_several_heads_each_have_a_part(fit, show, browser):
    fit(labelled("price", "sold"), heads=["price", "sold"])
    assert show() >= CLASS_PLOTS | NUMBER_PLOTS
    for part in ("#score", "#errors"):
        assert [one.text for one in browser.find(f"{part} > h3")] == ["Head price", "Head sold"]


@pytest.mark.parametrize(("metric", "pick"), [("log_loss", min), ("auc", max)])
def test_the_score_stands_beside_the_best_member_and_the_prior(
    cli, fit, show, browser, metric, pick
):
    fit(labelled("sold"), label="sold", metric=metric, generator="portfolio", iterations=1)
    show()
    ensemble, *members = scores_of(cli)
    assert len(members) > 1
    value, margin = ensemble["value"], 1.96 * ensemble["standard_error"]
    best = pick(member["value"] for member in members)
    assert numbers_in(browser.text(".scores")) == pytest.approx(
        [value, value - margin, value + margin, best, ensemble["prior"]], rel=1e-3
    )
    assert len(browser.find("#members .gauge")) == len(members)


def test_a_labelled_file_is_scored_beside_the_held_out_rows(cli, fit, show, browser, tmp_path):
    fit(labelled("sold"), label="sold")
    labelled("sold", rows=321, seed=1).to_csv(tmp_path / "later.csv", index=False)
    show("m.accrete", "later.csv")
    evaluated = json.loads(cli("evaluate", "m.accrete", "later.csv", "--json").stdout)
    tiles = [numbers_in(tile.text)[0] for tile in browser.find(".scores .tile")]
    assert tiles[0] == pytest.approx(scores_of(cli)[0]["value"], rel=1e-3)
    assert tiles[3] == pytest.approx(evaluated["log_loss"], rel=1e-3)
    assert "From 321 rows of later.csv" in browser.text("#errors")
    assert "later.csv" in browser.text("#importance")
    browser.resize(360)
    browser.wait(lambda: not browser.scrolls_sideways())


def test_training_rows_are_not_called_held_out(fit, show, browser):
    fit(labelled("sold"), label="sold", folds=0)
    show()
    assert "the rows that the model was trained on" in browser.text("#score .notice")
    assert "training rows" in browser.text("#errors")
    assert "held-out" not in browser.text()


def test_a_model_without_a_review_names_the_way_out(show, browser):
    assert show(DATA / "format-2.accrete") == SEARCH_PLOTS
    assert "accrete report MODEL LABELLED.csv" in browser.text("#errors")


def test_the_spec_repeats_the_fit(cli, fit, show, browser, tmp_path):
    table = labelled("sold", "price").rename(columns={"sold": 'sold: "yes" # é\\', "price": "null"})
    flags = ["--seed", 7, "--ignore", "null", "--monotone", "area:-", "--metric", "cost:fp=1,fn=3"]
    fit(table, *flags, label=table.columns[-2], generator="portfolio", iterations=1)
    show()
    (tmp_path / "job.yaml").write_text(browser.text("#spec pre"))
    command = browser.text("#spec .command").replace("TRAIN", "train").split()
    cli(*command[1:], "--out", "again.accrete")
    assert (tmp_path / "again.accrete").read_bytes() == (tmp_path / "m.accrete").read_bytes()


def test_a_fit_with_a_time_limit_is_not_said_to_repeat(fit, show, browser):
    fit(labelled("sold"), "--time", "10m", label="sold")
    show()
    assert "a similar model and not this one" in browser.text("#spec")
    assert "--like MODEL" in browser.text("#spec")


def test_markup_in_names_stays_text(fit, show, browser, tmp_path):
    table = labelled("sold")
    table["sold"] = table["sold"].replace({"yes": f"yes{MARKUP}"})
    table["district"] = table["district"].replace({"north": "<b>north</b>"})
    table = table.rename(columns={"area": f"area{MARKUP}", "sold": f"sold{MARKUP}"})
    fit(table, label=f"sold{MARKUP}", positive=f"yes{MARKUP}")
    (tmp_path / "m.accrete").rename(tmp_path / "<b>m.accrete")
    table.to_csv(tmp_path / "<b>rows.csv", index=False)
    assert f"Dependence on area{MARKUP}" in show("<b>m.accrete", "<b>rows.csv")
    assert f"whether sold{MARKUP} is yes{MARKUP}" in browser.text("header")
    assert browser.text("h1") == "<b>m.accrete"
    assert "<b>rows.csv" in browser.text("#score")
    assert f"area{MARKUP}" in browser.text("#columns")
    assert "<b>north</b>" in browser.text("#columns")
    assert browser.hover("The importance").rpartition(": ")[0] in table.columns
    assert browser.find("img, b") == []
    assert browser.errors() == []
    browser.resize(360)
    browser.wait(lambda: not browser.scrolls_sideways())


def cut_lists(value):
    if isinstance(value, dict):
        return {key: cut_lists(part) for key, part in value.items()}
    if isinstance(value, list):
        are_numbers = all(isinstance(part, int | float) for part in value)
        return value[: len(value) // 3] if are_numbers else [cut_lists(part) for part in value]
    return value


def spoil_numbers(value):
    if isinstance(value, dict):
        return {key: spoil_numbers(part) for key, part in value.items()}
    if isinstance(value, list):
        return [spoil_numbers(part) for part in value]
    return "NaN" if isinstance(value, float) else value


@pytest.mark.parametrize("damage", [cut_lists, spoil_numbers])
def test_a_damaged_review_leaves_the_page_standing(cli, fit, browser, tmp_path, damage):
    fit(labelled("price", "band"), heads=["price", "band"])
    cli("report", "m.accrete", "--out", "report.html")
    page = tmp_path / "report.html"
    damaged = PAGE_DATA.sub(lambda data: json.dumps(damage(json.loads(data[0]))), page.read_text())
    assert damaged != page.read_text()
    page.write_text(damaged)
    browser.open(page.as_uri())
    assert "accrete fit" in browser.text("#spec")
    assert "NaN" not in browser.text()
    assert browser.errors() == []
