import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from typer.testing import CliRunner

from noisenap.cli import build_app
from noisenap_analysis.errors import InputError
from noisenap_analysis.search import METHODS
from noisenap_analysis.selectors.columns import Labelled
from noisenap_analysis.selectors.holdout import Holdout
from tests.programs import noisenap


@pytest.fixture
def streets():
    """A complaint comes from a loud street, unless it is industrial."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 6)).round(2), columns=["wind", "rain", "heat", "age", "trees", "slope"])
    table.insert(2, "level", (rng.choice([50, 70], 200) + rng.normal(0, 2, 200)).round(1))
    table.insert(4, "zone", rng.choice(["homes", "industry", "none"], 200))
    return table.assign(complaint=np.where((table.level > 60) & (table.zone != "industry"), "yes", "no"))


@pytest.fixture
def select(tmp_path):
    def run(table, *options, target="complaint"):
        path = tmp_path / "table.csv"
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False))
        arguments = ["select", str(path), "--target", target, "--json", *options]
        return json.loads(CliRunner().invoke(build_app(), arguments, catch_exceptions=False).stdout)

    return run


@pytest.mark.parametrize("method", METHODS)
def test_chooses_the_columns_that_matter_text_included(select, streets, method):
    result = select(streets, "--method", method)
    assert {"level", "zone"} <= set(result["selected"])
    assert result["error_after"] <= result["error_before"]
    assert method == "cluster" or (result["selected"], result["error_after"]) == (["level", "zone"], 0)


def test_prints_the_columns_and_both_errors_from_a_workbook(tmp_path, streets):
    streets.to_excel(tmp_path / "streets.xlsx", startrow=2)
    done = noisenap("select", tmp_path / "streets.xlsx", "--target", "Complaint", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout.startswith("Chose 2 of 8 columns:\n  level\n  zone\n")
    assert "on 60 held-out rows" in done.stdout and done.stdout.endswith("before, 0.0% after.\n")
    assert "only numbers the rows" in done.stderr
    assert "sklearn" not in done.stderr


def test_a_table_saved_another_way_gives_the_same_result(select, streets):
    shouted = streets.assign(
        complaint=[text.upper() if row % 3 else text for row, text in enumerate(streets.complaint)]
    )
    text = "\ufeffStreet survey\r\n\r\n" + shouted.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    assert select(text + "\r\n;;\r\n") == select(streets)


def test_the_order_of_columns_and_the_spelling_of_a_category_change_nothing(select, streets):
    streets["copy"] = streets.level
    respelt = streets[streets.columns[::-1]].copy()
    respelt.loc[::2, "zone"] = respelt.zone.replace({"homes": "Homes.", "industry": "\uff49ndustry"})
    result, other = select(streets), select(respelt)
    assert other == {**result, "selected": result["selected"][::-1]}


def test_empty_cells_and_useless_columns_are_handled_and_reported(select, streets):
    streets = streets.sort_values("complaint").assign(row=range(200), street=[f"s{n}" for n in range(200)], year=2024)
    streets.loc[:4, "wind"] = streets.loc[streets.index[:7], "rain"] = np.nan
    streets.loc[streets.index[-3:], "complaint"] = ""
    result = select(streets)
    assert result["selected"] == ["level", "zone"]
    for note in (
        'no "complaint": 3',
        '"rain" is empty in 7',
        '"row" was left out',
        '"street" was left out',
        '"year" was left out',
    ):
        assert note in " ".join(result["notes"])


def test_two_columns_are_found_among_a_thousand(select):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 1000)).round(2)).add_prefix("c")
    result = select(table.assign(complaint=table.c3 + table.c700 > 0))
    assert {"c3", "c700"} <= set(result["selected"]) and len(result["selected"]) < 20
    assert result["error_after"] < result["error_before"] / 2


def test_columns_can_be_kept_ignored_and_capped(select, streets):
    assert select(streets, "--keep", "rain", "--max-columns", "2")["selected"] == ["rain", "level"]
    assert "level" not in select(streets, "--ignore", "level")["selected"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(level=[*t.level[:9], "6O.1", *t.level[10:]]), [], 'line 11: "6O.1" is not a number'),
        (lambda t: t.assign(complaint=t.wind), [], "too many for classes"),
        (lambda t: t.assign(complaint="no"), [], "the same in every row"),
        (lambda t: t[:12], [], "needs at least 20"),
        (lambda t: t[["complaint"]].assign(year=2024), [], "no column to choose from"),
        (lambda t: t.drop(columns="complaint"), [], 'no column "complaint"'),
        (lambda t: t, ["--keep", "complaint"], "cannot be kept"),
        (lambda t: t, ["--method", "ants"], "not a search method"),
    ],
)
def test_an_unusable_table_is_refused_with_its_cause(select, streets, change, options, message):
    with pytest.raises(InputError, match=message):
        select(change(streets), *options)


@pytest.fixture
def gappy():
    rng = np.random.default_rng(1)
    labels = np.repeat([0, 1, 2], [100, 60, 40])
    features = (rng.normal(size=(200, 7)) + 0.6 * labels[:, None]) * np.logspace(-2, 3, 7)
    features[::9, 3] = np.nan
    return Labelled(list("abcdefg"), list(range(7)), features, np.arange(7), labels, [])


def test_the_held_out_error_is_that_of_a_scikit_learn_pipeline(gappy):
    holdout, x, y = Holdout(gappy, seed=2), gappy.features[:, :5], gappy.labels
    model = make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsClassifier())
    accuracy = model.fit(x[holdout.training], y[holdout.training]).score(x[holdout.held_out], y[holdout.held_out])
    assert holdout.error(np.arange(7) < 5) == pytest.approx(1 - accuracy)
    assert np.bincount(y[holdout.held_out]).tolist() == [30, 18, 12]


def test_held_out_rows_change_neither_the_scaling_nor_the_choice(gappy):
    holdout, features = Holdout(gappy, seed=2), gappy.features.copy()
    features[holdout.held_out] = np.random.default_rng(0).normal(0, 1e4, (60, 7))
    other = Holdout(replace(gappy, features=features), seed=2)
    np.testing.assert_equal(other.features[other.training], holdout.features[holdout.training])
    for method in ("ga", "cluster"):
        np.testing.assert_equal(other.by_neighbours(method), holdout.by_neighbours(method))
        np.testing.assert_equal(other.by_filter(method, 0.4, 0.3), holdout.by_filter(method, 0.4, 0.3))


def test_the_choice_is_the_same_on_any_number_of_threads(gappy):
    holdout = Holdout(gappy, seed=2)
    np.testing.assert_equal(holdout.by_neighbours("ga", threads=16), holdout.by_neighbours("ga"))
