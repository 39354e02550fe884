"""The page in real Chromium. Every test also fails on a console error or a request to another host."""

import csv
import re
import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import ils

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

BOLD, FORMULA, TEMPLATE = "<b>x</b>", "=1+1", "%{x} &amp;"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with playwright.sync_playwright() as driver:
        path = path or shutil.which(driver.chromium.executable_path)
        if path is None:
            pytest.skip("needs Chromium: install it, or run `playwright install chromium`")
        yield driver.chromium.launch(executable_path=path)


def serve(model, frame, **settings):
    return ils.explore(model, frame, port=0, block=False, open_browser=False, **settings)


@contextmanager
def visit(browser, server, width=1280, context=None):
    page = (context or browser).new_page()
    page.set_viewport_size({"width": width, "height": 800})
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on(
        "request", lambda sent: sent.url.startswith((server.url, "blob:", "data:")) or faults.append(sent.url)
    )
    page.goto(server.url)
    expect(page.locator("#overlay .current")).to_be_attached()
    yield page
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def server(loans):
    with serve(loans.model, loans.frame) as server:
        yield server


@pytest.fixture
def page(browser, server):
    with visit(browser, server) as page:
        yield page


def settle(page):
    expect(page.locator("body")).to_have_attribute("data-busy", "false")


def load(page, position):
    page.fill("#row-number", str(position + 1))
    page.keyboard.press("Enter")
    settle(page)


def expect_prediction(page, model, row):
    shares = model(row)[0]
    expect(page.locator("#prediction strong")).to_contain_text(f"class {shares.argmax()}: {shares.max():.1%}")


def slider(page, name):
    return page.get_by_role("slider", name=name)


def value(page, name):
    return page.get_by_label(f"{name}, exact value")


def names(page):
    return page.locator(".control .name").all_inner_texts()


def centre(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def lasso(page, group, left, right):
    area = page.locator(f"#lasso-{group} .nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    corners = [(left, 0.1), (right, 0.12), (right, 0.95), (left + 0.01, 0.97)]
    first, *rest = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in corners]
    page.mouse.move(*first)
    page.mouse.down()
    for corner in rest:
        page.mouse.move(*corner, steps=3)
    page.mouse.up()
    expect(page.locator(f"#choose-{group}")).to_have_value("lasso")


def hover_loneliest_point(page):
    """Return where it is on the screen."""
    script = """points => points.map(point => point.getBoundingClientRect())
        .map(box => [box.x + box.width / 2, box.y + box.height / 2])"""
    points = np.array(page.locator("#map .point").evaluate_all(script))
    points = points[points[:, 1] > points[:, 1].min() + 40]  # clear of the toolbar
    gaps = np.linalg.norm(points[:, None] - points, axis=2) + np.diag(np.full(len(points), np.inf))
    point = points[gaps.min(axis=1).argmax()]
    page.mouse.move(*point)
    expect(page.locator("#map .hovertext")).to_be_visible()
    return point


def test_clicking_a_point_loads_its_row(page, loans):
    point = hover_loneliest_point(page)
    number = int(re.search(r"Row (\d+)", page.locator("#map .hovertext").text_content())[1])
    row = loans.frame.iloc[[number - 1]]
    page.mouse.click(*point)
    expect(page.locator("#row-number")).to_have_value(str(number))
    expect_prediction(page, loans.model, row)
    expect(value(page, "age")).to_have_value(str(row["age"].item()))
    expect(page.get_by_role("combobox", name="home").locator(":checked")).to_have_text(row["home"].item())
    assert np.abs(centre(page.locator("#overlay .current")) - point).max() < 2


def test_a_half_typed_value_does_not_follow_a_click_to_another_row(page, loans):
    value(page, "income").fill("11.1")
    point = hover_loneliest_point(page)
    number = int(re.search(r"Row (\d+)", page.locator("#map .hovertext").text_content())[1])
    page.mouse.click(*point)
    expect(page.locator("#row-number")).to_have_value(str(number))
    settle(page)
    page.click("h1")
    settle(page)
    expect(page.locator(".control.changed")).to_have_count(0)
    expect_prediction(page, loans.model, loans.frame.iloc[[number - 1]])


def test_arrows_chain_from_the_triangle_to_the_cross_in_both_spaces(page):
    crosses = []
    for space in ("cvae", "ils"):
        page.click(f"#space-{space}")
        page.wait_for_function(
            "space => ILS.view.space === space && document.querySelector('#overlay .current')", arg=space
        )

        def numbers(selector):
            paths = page.locator(selector).evaluate_all("paths => paths.map(path => path.getAttribute('d'))")
            return np.array([re.findall(r"-?[\d.]+(?:e-?\d+)?", path)[:4] for path in paths], dtype=float)

        links, cross = numbers("#overlay .vector .halo"), numbers("#overlay .current .halo")[0, :2] + [11, 0]
        np.testing.assert_allclose(links[0, :2], numbers("#overlay .expected")[0, :2] + [0, 10], atol=0.01)
        np.testing.assert_allclose(links[:, 2:], [*links[1:, :2], cross], atol=0.01)
        assert (np.diff(np.linalg.norm(links[:, 2:] - links[:, :2], axis=1)) <= 0.02).all()
        crosses.append(cross)
    assert np.linalg.norm(crosses[0] - crosses[1]) > 5


def test_a_held_slider_classifies_again_and_stays_in_place(page, loans):
    typical = (loans.frame["income"] - loans.frame["income"].mean()).abs().argmin()
    load(page, typical)
    order, cross = names(page), centre(page.locator("#overlay .current"))
    assert order[0] != "income"
    grip = centre(slider(page, "income"))
    page.mouse.move(*grip)
    page.mouse.down()
    page.mouse.move(grip[0] + 400, grip[1], steps=5)
    highest = loans.frame.iloc[[typical]].assign(income=loans.frame["income"].max())
    expect_prediction(page, loans.model, highest)
    settle(page)
    assert names(page) == order
    assert np.linalg.norm(centre(page.locator("#overlay .current")) - cross) > 5
    page.mouse.up()
    page.click("h1")
    expect(page.locator(".control .name").first).to_have_text("income")
    page.click("#reset")
    expect_prediction(page, loans.model, loans.frame.iloc[[typical]])


def test_two_lassos_compare_the_groups(page):
    lasso(page, "a", 0.05, 0.48)
    lasso(page, "b", 0.52, 0.95)
    chosen = page.locator("#lasso-a .point").evaluate_all(
        "all => all.filter(p => p.style.opacity > 0.5).length"
    )
    expect(page.locator("#count-a")).to_have_text(f"{chosen} rows")
    cards = page.locator(".difference")
    expect(cards).to_have_count(6)
    gaps = [float(text.split()[0]) for text in cards.locator("figcaption span").all_inner_texts()]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[0] > 0.5
    expect(cards.filter(has_text="income").locator("path.violin")).to_have_count(2)
    expect(cards.filter(has_text="home").locator(".trace.bars")).to_have_count(2)

    page.click("#space-ils")
    page.wait_for_function("document.querySelector('#lasso-a .js-plotly-plot').layout.uirevision === 'ils'")
    expect(page.locator("#count-a")).to_have_text(f"{chosen} rows")
    page.select_option("#choose-a", "")
    expect(page.locator("#count-a")).to_have_text("0 rows")
    expect(cards).to_have_count(0)


def test_a_double_click_clears_a_group_however_it_was_chosen(page):
    area = page.locator("#lasso-a .nsewdrag")
    for choose in (lambda: page.select_option("#choose-a", "1"), lambda: lasso(page, "a", 0.3, 0.6)):
        choose()
        expect(page.locator("#count-a")).not_to_have_text("0 rows")
        expect(page.locator("#lasso-a .point[style*='opacity: 0.3']").first).to_be_attached()
        area.dblclick(position={"x": 10, "y": 100}, force=True)
        expect(page.locator("#count-a")).to_have_text("0 rows")
        expect(page.locator("#choose-a")).to_have_value("")


def test_a_counterfactual_keeps_the_locks_and_applies(page, loans):
    position = int(
        (loans.frame["home"] == "rent")
        .mul(loans.frame["income"].between(42, 48))
        .mul(loans.frame["debts"] > 2)
        .argmax()
    )
    load(page, position)
    expect(page.locator("#prediction strong")).to_contain_text("class 0")
    page.get_by_label("Lock income").click()
    page.click("#find")
    answer = page.locator(".answer").first
    expect(answer).to_be_visible()
    assert "income" not in page.inner_text("#answers")
    goal = centre(page.locator("#overlay .goal"))
    answer.get_by_role("button").click()
    expect(page.locator("#prediction strong")).to_contain_text("class 1")
    assert float(value(page, "income").input_value()) == loans.frame["income"][position]
    changed = page.locator(".control.changed .name").all_inner_texts()
    assert changed
    assert all(name in answer.inner_text() for name in changed)
    assert np.abs(centre(page.locator("#overlay .current")) - goal).max() < 2


def test_it_works_by_keyboard(page, loans):
    def tab_to(locator):
        for _ in range(60):
            page.keyboard.press("Tab")
            if locator.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {locator}")

    tab_to(page.locator("#row-number"))
    page.keyboard.press("ArrowUp")
    expect_prediction(page, loans.model, loans.frame.iloc[[1]])
    tab_to(slider(page, "age"))
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(value(page, "age")).to_have_value("20")
    expect(slider(page, "age")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.type("300\n")
    expect(value(page, "age")).to_have_value("74")
    expect_prediction(page, loans.model, loans.frame.iloc[[1]].assign(age=74))
    tab_to(page.locator("#find"))
    page.keyboard.press("Enter")
    expect(page.locator(".answer").first).to_be_visible()
    for group, presses in (("a", 1), ("b", 2)):
        tab_to(page.locator(f"#choose-{group}"))
        for _ in range(presses):
            page.keyboard.press("ArrowDown")
    expect(page.locator("#count-b")).to_have_text(f"{(loans.model(loans.frame)[:, 1] > 0.5).sum()} rows")
    expect(page.locator(".difference h3").first).to_have_text("income")
    expect(page.locator("#prediction")).to_be_in_viewport()


def test_dates_and_missing_values_can_be_typed(page, loans):
    value(page, "since").fill("2021-05-06")
    page.keyboard.press("Enter")
    expect(slider(page, "since")).to_have_attribute("aria-valuetext", "2021-05-06")
    value(page, "income").fill("")
    page.keyboard.press("Enter")
    expect(slider(page, "income")).to_have_attribute("aria-valuetext", "(missing)")
    expect_prediction(page, loans.model, loans.frame.iloc[[0]].assign(income=np.nan))


def test_a_column_of_ones_and_blanks_can_be_set(browser):
    frame = pd.DataFrame({"ticked": [np.nan, 1] * 10, "x": range(20)})

    def model(rows):
        return rows["ticked"].notna() * 0.7 + 0.1

    with serve(model, frame) as server, visit(browser, server) as page:
        value(page, "ticked").fill("1")
        page.keyboard.press("Enter")
        expect(page.locator("#prediction strong")).to_contain_text("class 1: 80.0%")


def test_two_tabs_share_nothing(browser, server, loans):
    context = browser.new_context()
    with visit(browser, server, context=context) as first:
        load(first, 5)
        slider(first, "age").press("End")
        first.get_by_label("Lock age").click()
        first.click("#space-ils")
        with visit(browser, server, width=1920, context=context) as second:
            expect_prediction(second, loans.model, loans.frame.iloc[[0]])
            expect(second.locator("#space-cvae")).to_have_attribute("aria-pressed", "true")
            expect(second.locator(".changed, .lock[aria-pressed=true]")).to_have_count(0)
            load(second, 9)
            assert second.evaluate("document.documentElement.scrollWidth") <= 1920
        slider(first, "debts").press("Home")
        expect_prediction(first, loans.model, loans.frame.iloc[[5]].assign(age=74, debts=0))
        assert first.evaluate("document.documentElement.scrollWidth") <= 1280


def test_a_row_that_the_model_refuses_is_reported_and_undone(browser, loans):
    def model(rows):
        if (rows["age"].eq(18) & rows["since"].eq(loans.frame["since"][0])).any():
            raise ValueError("too young")
        return loans.model(rows)

    with serve(model, loans.frame) as server, visit(browser, server) as page:
        slider(page, "age").press("Home")
        expect(page.locator("#alert")).to_contain_text("too young")
        expect(slider(page, "age")).to_have_value(str(loans.frame["age"][0]))
        slider(page, "age").press("ArrowLeft")
        expect(page.locator("#alert")).to_be_empty()


class OddNames:
    """Three classes, decided by the first two columns."""

    classes_ = np.array([BOLD, FORMULA, TEMPLATE])

    def predict_proba(self, rows):
        scores = np.exp(3 * np.column_stack([rows[BOLD], -rows[BOLD], rows[FORMULA] == TEMPLATE]))
        return scores / scores.sum(axis=1, keepdims=True)

    def predict(self, rows):
        return self.classes_[self.predict_proba(rows).argmax(axis=1)]


def test_odd_names_stay_text_with_three_classes_and_many_columns(browser):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {BOLD: random.normal(size=200).round(2), FORMULA: random.choice(OddNames.classes_, 200)}
    )
    frame[[f"noise {at}" for at in range(13)]] = random.normal(size=(200, 13)).round(2)
    frame.loc[0, [BOLD, FORMULA]] = [1.5, FORMULA]
    frame.index = [f"<i>{at}</i>" for at in range(200)]
    with serve(OddNames(), frame, title=BOLD) as server, visit(browser, server) as page:
        expect(page.locator("h1")).to_have_text(BOLD)
        expect(page.locator("#row-label")).to_have_text("<i>0</i>")
        assert len(names(page)) == 10
        hidden = next(name for name in frame if name not in names(page))
        page.fill("#search", hidden.upper())
        assert hidden in names(page)
        page.fill("#search", "")

        hover_loneliest_point(page)
        label = page.locator("#map .hovertext").text_content()
        row = frame.iloc[[int(re.search(r"Row (\d+)", label)[1]) - 1]]
        for text in (
            f": {OddNames().predict(row)[0]},",
            row.index[0],
            f"{BOLD}: ",
            f"{FORMULA}: {row[FORMULA].item()}",
        ):
            assert text in label

        page.select_option("#target", label=TEMPLATE)
        page.click("#find")
        expect(page.locator(".answer").first).to_contain_text(TEMPLATE)
        with page.expect_download() as download:
            page.click("#download")
        with download.value.path().open(encoding="utf-8-sig", newline="") as file:
            header, current, *answers = csv.reader(file)
        assert header[1:3] == [BOLD, f"'{FORMULA}"]
        assert current[1:3] == ["1.5", f"'{FORMULA}"]
        assert {answer[header.index("prediction")] for answer in answers} == {TEMPLATE}

        page.select_option("#choose-a", label=f"predicted {BOLD}")
        page.select_option("#choose-b", label=f"predicted {TEMPLATE}")
        ticks = (
            page.locator(".difference")
            .filter(has=page.get_by_role("heading", name=FORMULA))
            .locator(".ytick")
        )
        expect(ticks).to_have_text(sorted(OddNames.classes_))
        assert not page.locator("b:text-is('x')").count()


def test_the_prediction_and_long_values_are_not_cut(browser):
    steps = np.arange(60)
    frame = pd.DataFrame(
        {
            "turnover": 12_345_678.25 + 1000 * steps,
            "seen": pd.Timestamp("2024-10-22 10:27:58") + pd.to_timedelta(steps, "D"),
        }
    )

    def model(rows):
        share = (rows["turnover"] > 12_375_000) * 0.8 + 0.1
        return pd.DataFrame({"approved": 1 - share, "sent for a manual review by the committee": share})

    # How much wider it would be with no limit.
    shortfall = """element => {
        const shown = element.getBoundingClientRect().width;
        element.style.cssText = "position: fixed; width: max-content; field-sizing: content";
        return element.getBoundingClientRect().width - shown;
    }"""
    with serve(model, frame) as server:
        for width in (1280, 480):
            with visit(browser, server, width) as page:
                strong, reset = (
                    page.locator(each).bounding_box() for each in ("#prediction strong", "#reset")
                )
                assert (
                    strong["x"] + strong["width"] <= reset["x"] or strong["y"] >= reset["y"] + reset["height"]
                )
                for part in (page.locator("#prediction strong span"), *page.locator(".value").all()):
                    assert part.evaluate(shortfall) < 1


def test_the_titanic_example(browser, titanic):
    with serve(titanic.model, titanic.frame) as server, visit(browser, server) as page:
        expect(page.locator("#row-label")).to_have_text("Allen, Miss. Elisabeth Walton")
        expect(page.locator("#map .point")).to_have_count(1309)
        expect(page.locator("#prediction strong")).to_contain_text("survived")
        page.get_by_role("combobox", name="Title").select_option(label="Mr")
        page.get_by_role("combobox", name="sex").select_option(label="male")
        slider(page, "pclass").press("End")
        expect(page.locator("#prediction strong")).to_contain_text("died")
