"""The page on tables, files and models as users have them, in real Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from explorer.browsing import (
    SHORTFALL,
    download,
    enter,
    expect,
    expect_prediction,
    find_answers,
    hover_loneliest_point,
    lasso,
    load,
    names,
    run_command,
    serve,
    settle,
    slider,
    value,
    visit,
)
from matplotlib.path import Path
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import ils
from ilsbench.scripts.cli import main

PREFIX = "Amount of outstanding revolving credit reported by the bureau in the "
LEVEL = "Self-employed professional with a registered business in the "


@pytest.fixture(scope="module")
def skewed(browser):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "fare": random.lognormal(2.5, 1.2, 500).round(2),
            "score": np.where(np.arange(500) % 2, 5.0, np.nan),
            f"{PREFIX}last 12 months": random.integers(0, 50, 500),
            f"{PREFIX}last 24 months": random.integers(0, 50, 500),
            "work": random.choice([f"{LEVEL}north", f"{LEVEL}south"], 500),
        }
    )
    frame.iloc[0, 2:4] = [0, 49]
    with (
        serve(lambda rows: rows["score"].notna() * 0.7 + 0.1, frame) as server,
        visit(browser, server) as page,
    ):
        yield frame, page


def test_a_skewed_slider_has_fine_steps_where_the_rows_are(skewed):
    frame, page = skewed
    box, stops = slider(page, "fare").bounding_box(), []
    page.mouse.move(box["x"] + 1, box["y"] + 9)
    page.mouse.down()
    for share in np.linspace(0, 1, 21):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + 9)
        stops.append(float(value(page, "fare").input_value()))
    page.mouse.up()
    assert (stops[0], stops[-1]) == (frame["fare"].min(), frame["fare"].max())
    assert np.histogram(frame["fare"], stops)[0].max() < 0.1 * len(frame)
    assert np.histogram(frame["fare"], 20)[0].max() > 0.5 * len(frame)  # as even steps would have it


def test_a_gap_in_missing_values_shows(skewed):
    _, page = skewed
    page.select_option("#choose-a", label="predicted class 0")
    page.select_option("#choose-b", label="predicted class 1")
    caption = page.locator(".difference figcaption").first
    expect(caption.locator("> *")).to_have_text(
        ["score", "2.00 SD apart", "Missing in 100.0% of A and 0.0% of B"]
    )


@pytest.mark.parametrize("width", [1280, 800])
def test_long_names_that_share_a_prefix_can_be_told_apart(skewed, width):
    _, page = skewed
    page.set_viewport_size({"width": width, "height": 800})
    page.select_option("#choose-a", label="predicted class 0")
    page.select_option("#choose-b", label="predicted class 1")
    card = page.locator(".difference").filter(has=page.get_by_role("heading", name="work"))
    expect(card.locator(".ytick")).to_contain_text(["north", "south"])
    is_cut = """all => all.some(each =>
        each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight + 1)"""
    assert not page.locator(".control p:has(.name), .difference h3").evaluate_all(is_cut)
    select = page.get_by_role("combobox", name="work")
    expect(select.locator("option")).to_contain_text(["north", "south"])
    assert select.evaluate(SHORTFALL) < 1

    for months in (12, 24):
        slider(page, f"{PREFIX}last {months} months").focus()
        expect(page.locator("#overlay text.highlighted")).to_contain_text(str(months))


def test_hover_labels_tell_long_names_apart(skewed):
    _, page = skewed
    page.set_viewport_size({"width": 1280, "height": 800})
    page.reload()
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator("#overlay .current")).to_be_attached()
    hover_loneliest_point(page)
    lines = page.locator("#map .hovertext .line").all_text_contents()
    assert ["12" in lines[-3].split(":")[0], "24" in lines[-2].split(":")[0]] == [True, True]


def test_a_pipeline_that_one_hot_encodes_codes_gets_only_real_ones(browser):
    random, sent = np.random.default_rng(0), set()
    frame = pd.DataFrame({"region": random.choice([10, 20, 90], 200), "income": random.integers(10, 99, 200)})

    class Watched(OneHotEncoder):
        def transform(self, X):
            sent.update(X["region"])
            return super().transform(X)

    encode = make_column_transformer((Watched(), ["region"]), (StandardScaler(), ["income"]))
    model = make_pipeline(encode, LogisticRegression()).fit(frame, frame["region"] + frame["income"] > 100)
    with serve(model, frame) as server, visit(browser, server) as page:
        region = page.get_by_role("combobox", name="region")
        expect(region.locator("option")).to_have_text(["10", "20", "90"])
        for code in (90, 10):
            region.select_option(str(code))
            expect(page.locator("#prediction .bar span").last).to_have_attribute(
                "title", f"True: {model.predict_proba(frame[:1].assign(region=code))[0, 1]:.1%}"
            )
        enter(page, "income", "50")
        page.get_by_label("Lock income").click()
        assert find_answers(page)[0].endswith("change region from 10 to 90.")
    assert sent == {10, 20, 90}


def test_derived_columns_follow_a_slider_and_answers_keep_the_rules(browser):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(20, 90, 200) for name in ("income", "debt", "age")})
    frame.iloc[0] = [40, 60, 30]
    frame["ratio"] = (frame["debt"] / frame["income"]).round(2)
    rules = {
        "mutable": ["income", "debt"],
        "columns": {"income": {"direction": "up", "step": 5}},
        "derived": {"ratio": "debt / income"},
        "require": ["debt >= old.debt - 20"],
    }

    def model(rows):
        share = 1 / (1 + np.exp(4 * (rows["ratio"] - 0.8) - (rows["age"] - 30) / 10))
        return np.column_stack([1 - share, share])

    with serve(model, frame, rules=rules) as server, visit(browser, server) as page:
        expect(value(page, "ratio")).not_to_be_editable()
        expect(page.get_by_label("Lock age")).to_have_attribute("aria-pressed", "true")
        sentences = find_answers(page)
        page.locator(".answer button").first.click()
        _, *answers = pd.DataFrame(download(page))[list(frame)].astype(float).itertuples(index=False)
        for sentence, answer in zip(sentences, answers, strict=True):
            assert (answer.age, answer.income % 5, answer.ratio) == (
                30,
                0,
                round(answer.debt / answer.income, 2),
            )
            assert min(answer.income, answer.debt) >= 40
            assert f"({model(pd.DataFrame([answer]))[0, 1]:.1%})" in sentence
            assert sentence.endswith(f"Then ratio goes from 1.5 to {answer.ratio}.")
        expect(value(page, "ratio")).to_have_value(str(answers[0].ratio))

        page.click("#reset")
        slider(page, "debt").press("Home")
        expect(value(page, "ratio")).to_have_value("0.5")
        expect_prediction(page, model, frame[:1].assign(ratio=0.5))
        enter(page, "income", "0")
        expect(page.locator("#alert")).to_contain_text("ratio = debt / income has no usable value")
        expect(value(page, "income")).to_have_value("40")


def test_a_lasso_on_many_points_chooses_those_inside_it(browser):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3_500, 3)).round(2), columns=[*"xyz"])
    with serve(lambda rows: 1 / (1 + np.exp(-rows["x"])), frame) as server, visit(browser, server) as page:
        corners = lasso(page, "a", 0.05, 0.5)
        expect(page.locator("#count-a")).not_to_have_text("0 rows")
        assert not page.locator(".no-webgl").count()
        traces = page.locator("#lasso-a .js-plotly-plot").evaluate("""graph => {
            const { xaxis, yaxis } = graph._fullLayout;
            const { x, y } = graph.querySelector(".nsewdrag").getBoundingClientRect();
            return graph.data.map(trace => ({
                type: trace.type,
                pixels: trace.x.map((_, at) => [x + xaxis.l2p(trace.x[at]), y + yaxis.l2p(trace.y[at])]),
            }));
        }""")
        assert {trace["type"] for trace in traces} == {"scattergl"}
        inside = Path(corners).contains_points(np.vstack([trace["pixels"] for trace in traces])).sum()
        chosen = int(page.inner_text("#count-a").split()[0].replace(",", ""))
        assert 500 < chosen < 3_000
        assert chosen == pytest.approx(inside, rel=0.03)  # the pointer moves in whole pixels
        lasso(page, "b", 0.5, 0.95)
        expect(page.locator(".difference")).to_have_count(3)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """A file with units, an identifier, and a row without a target."""
    random = np.random.default_rng(0)
    rate, amount = random.integers(1, 30, 300), random.uniform(500, 9_000, 300).round(2)
    rate[0], amount[0] = 7, 1200.5
    table = pd.DataFrame(
        {
            "client_id": [f"C-{at:04}" for at in range(300)],
            "rate": [f"{each}%" for each in rate],
            "amount": [f"${each:,.2f}" for each in amount],
            "branch": random.choice(["Zanzibar", "Oslo"], 300),
            "approved": np.where(amount > 4_000, "yes", "no"),
        }
    )
    table.loc[1, "approved"] = None
    path = tmp_path_factory.mktemp("files") / "loans.csv"
    table.to_csv(path, index=False)
    return path


def test_a_file_keeps_its_units_and_identifiers(browser, file):
    with run_command(file, "--target", "approved") as server, visit(browser, server) as page:
        expect(value(page, "rate")).to_have_value("7%")
        expect(value(page, "amount")).to_have_value("$1,200.50")
        assert "amount from $1,200.50 to $" in find_answers(page)[0]
        assert [download(page)[0][name] for name in ("client_id", "rate", "amount")] == [
            "C-0000",
            "7%",
            "$1,200.50",
        ]
        for name, typed, shown in [("rate", "12.5", "12.5%"), ("amount", "$8,765.4", "$8,765.40")]:
            enter(page, name, typed)
            expect(value(page, name)).to_have_value(shown)
        expect(page.locator("#prediction strong")).to_contain_text("yes")
        enter(page, "amount", "Zanzibar")
        expect(page.locator("#alert")).to_contain_text("Zanzibar")
        load(page, 1)
        expect(page.locator(".identifier")).to_have_text("row below the header: 3 · client_id: C-0002")
    assert "Left out the column 'client_id'" in server.output
    assert not any(cell in server.output for cell in ("Zanzibar", "765", "C-00"))


def test_a_saved_model_opens_on_a_few_new_rows(browser, file, tmp_path):
    saved, rows = tmp_path / "model.ils", tmp_path / "rows.csv"
    assert main(["fit", str(file), "--target", "approved", "--out", str(saved)]) == 0
    rows.write_text(
        'client_id,rate,amount,branch,approved\nN-1,7%,"$1,200.50",Lima,YES\nN-2,9%,$900.00,Oslo,\n', "utf-8"
    )
    row = pd.DataFrame({"rate": [0.07], "amount": [1200.5], "branch": ["Lima"]})
    (rules := tmp_path / "rules.yaml").write_text("columns:\n  amount: {step: 1000}\n")
    with run_command(saved, rows, "--rules", rules) as server, visit(browser, server) as page:
        share = ils.load(saved).predict_proba(row)[0, 0]
        expect(page.locator("#prediction strong")).to_contain_text(f"no: {share:.1%}")
        expect(page.locator("#row-label > *")).to_have_text(["client_id: N-1", "True label: yes"])
        assert sorted(names(page)) == ["amount", "branch", "rate"]
        branch = page.get_by_role("combobox", name="branch")
        expect(branch).to_have_value("Lima")
        expect(branch.locator("option")).to_have_text(["Oslo", "Zanzibar", "Lima"])
        # Neither row gets "yes", so the answer must come from what the model knows.
        assert re.search(r"amount from \$1,200\.50 to \$\d,200\.50", find_answers(page)[0])
        page.locator(".answer button").first.click()
        settle(page)
        expect(page.locator("#prediction strong")).to_contain_text("yes")
