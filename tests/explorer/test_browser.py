"""The page's controls, plots and answers, in real Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from explorer.browsing import (
    SHORTFALL,
    centre,
    choose_group,
    control,
    download,
    enter,
    expect,
    expect_prediction,
    find_answers,
    hover_loneliest_point,
    hovered_row,
    lasso,
    load,
    names,
    serve,
    settle,
    slider,
    still_clock,
    value,
    visit,
)

BOLD, FORMULA, TEMPLATE = "<b>x</b>", "=1+1", "%{x} &amp;"
REJECTED = "#row=2&set.income=45&set.age=30&set.debts=3&set.home=rent"


@pytest.fixture(scope="module")
def labels(loans):
    """The model's own classes, but for every fifth row."""
    return (loans.model(loans.frame)[:, 1] > 0.5).astype(int) ^ (np.arange(400) % 5 == 0)


@pytest.fixture(scope="module")
def server(loans, labels):
    frame = loans.frame.set_axis(pd.Index([f"K-{7 * at}" for at in range(400)], name="client"))
    with serve(loans.model, frame, labels, cache=True) as server:
        yield server


@pytest.fixture
def page(browser, server):
    with visit(browser, server) as page:
        yield page


def test_clicking_a_point_loads_its_row(page, loans):
    point = hover_loneliest_point(page)
    number = hovered_row(page)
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
    number = hovered_row(page)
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
        settle(page)
        expect(page.locator("#overlay .current")).to_be_attached()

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
    cards = page.locator(".difference")
    expect(cards).to_have_count(6)
    chosen = page.locator("#lasso-a .point").evaluate_all(
        "all => all.filter(p => p.style.opacity > 0.5).length"
    )
    expect(page.locator("#count-a")).to_have_text(f"{chosen} rows")
    gaps = [float(text.split()[0]) for text in cards.locator("figcaption span").all_inner_texts()]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[0] > 0.5
    expect(cards.filter(has_text="income").locator("path.violin")).to_have_count(2)
    expect(cards.filter(has_text="home").locator(".trace.bars")).to_have_count(2)

    page.click("#space-ils")
    page.locator("#lasso-a").scroll_into_view_if_needed()
    page.wait_for_function("document.querySelector('#lasso-a .js-plotly-plot').layout.uirevision === 'ils'")
    expect(page.locator("#count-a")).to_have_text(f"{chosen} rows")
    page.select_option("#choose-a", "")
    expect(page.locator("#count-a")).to_have_text("0 rows")
    expect(cards).to_have_count(0)


def test_a_double_click_clears_a_group_however_it_was_chosen(page):
    area = page.locator("#lasso-a .nsewdrag")
    for choose in (
        lambda: choose_group(page, "a", value="predicted:class 1"),
        lambda: lasso(page, "a", 0.3, 0.6),
    ):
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
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("74\n")
    expect(slider(page, "age")).to_have_attribute("aria-valuetext", "74")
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


def test_the_download_holds_the_row_that_was_explained(browser, server, loans):
    with visit(browser, server, link=REJECTED) as page:
        sentences = find_answers(page)
        page.locator(".answer button").last.click()
        expect(page.locator("#prediction strong")).to_contain_text("class 1")
        original, edited, *answers = download(page)
    assert (original["version"], original["client"]) == ("original row", "K-7")
    assert float(original["income"]) == loans.frame["income"][1]
    assert (edited["version"], edited["income"], edited["prediction"]) == ("edited row", "45.0", "0")
    assert len(answers) == len(sentences) > 1
    for answer, sentence in zip(answers, sentences, strict=True):
        assert f"“class 1” ({float(answer['probability of 1']):.1%})" in sentence


def test_a_double_click_on_a_point_resets_the_zoom_and_keeps_the_row(page):
    enter(page, "age", "33")
    box, address = page.locator("#map .nsewdrag").bounding_box(), page.url
    page.mouse.move(box["x"] + 0.15 * box["width"], box["y"] + 0.15 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.85 * box["width"], box["y"] + 0.85 * box["height"], steps=3)
    page.mouse.up()
    is_whole = "document.querySelector('#map .js-plotly-plot').layout.xaxis.autorange"
    page.wait_for_function(f"!{is_whole}")
    point = hover_loneliest_point(page)
    with still_clock(page):
        page.mouse.dblclick(*point)
    page.wait_for_function(is_whole)
    assert page.url == address
    expect(value(page, "age")).to_have_value("33")


def test_the_page_goes_on_after_a_failed_request(page, loans):
    def fail_once(callback):
        def fail(route):
            return route.fulfill(status=502) if callback == "search" else route.abort()

        page.route(f"**/callbacks/{callback}", fail, times=1)

    alert = page.locator("#alert")
    fail_once("row")
    slider(page, "age").press("Home")
    expect(alert).to_contain_text("A request failed")
    slider(page, "debts").press("Home")
    expect_prediction(page, loans.model, loans.frame.iloc[[0]].assign(age=18, debts=0))
    expect(alert).to_be_empty()

    steps = {
        "search": (lambda: page.click("#find"), ".answer"),
        "figure": (lambda: page.click("#space-ils"), "#overlay .current"),
        "compare": (lambda: choose_group(page, "a", index=2), "#lasso-a [style*='opacity: 0.3']"),
        "find": (lambda: page.fill("#finder", "K-14"), "#matches button"),
    }
    for callback, (act, result) in steps.items():
        fail_once(callback)
        act()
        expect(alert).to_contain_text("A request failed")
        expect(page.locator(result)).to_have_count(0)
        alert.get_by_role("button", name="Try again").click()
        expect(page.locator(result).first).to_be_attached()
    fail_once("download")
    page.click("#download")
    expect(alert).to_contain_text("A request failed")
    assert len(download(page)) > 2
    page.faults[:] = [fault for fault in page.faults if "Failed to load resource" not in fault]


def test_a_request_that_hangs_can_be_sent_again(page, loans):
    page.route("**/callbacks/row", lambda route: None, times=1)
    with still_clock(page, 30_000):
        slider(page, "age").press("Home")
    expect(page.locator("#alert")).to_contain_text("No answer yet")
    page.get_by_role("button", name="Try again").click()
    expect_prediction(page, loans.model, loans.frame.iloc[[0]].assign(age=18))


def test_a_link_restores_the_state_and_no_request_has_it_in_its_address(browser, server):
    def look(page):
        expect(page.locator(".answer").first).to_be_visible()
        expect(page.locator(".difference")).to_have_count(6)
        settle(page)
        parts = ("#prediction", "#answers", "#locks", "#count-a", "#count-b", ".switch [aria-pressed=true]")
        cells = {name: value(page, name).input_value() for name in ("income", "age", "debts", "since")}
        return page.input_value("#row-number"), cells, [page.inner_text(part) for part in parts]

    with visit(browser, server, link=REJECTED) as page:
        addresses = []
        page.on("request", lambda sent: addresses.append(sent.url.partition("#")[0]))
        enter(page, "since", "2021-05-06")
        page.get_by_label("Lock home").click()
        page.select_option("#choose-b", index=2)
        lasso(page, "a", 0.05, 0.6)
        page.click("#space-ils")
        find_answers(page)
        page.locator(".answer button").last.click()
        before = look(page)
        page.reload()
        assert look(page) == before
        assert not [address for address in addresses if "2021-05-06" in address]


def test_back_undoes_one_step_and_a_whole_drag_is_one(page, loans):
    row = loans.frame.iloc[[5]]
    load(page, 5)
    enter(page, "debts", "4")
    grip = centre(slider(page, "age"))
    page.mouse.move(*grip)
    page.mouse.down()
    page.mouse.move(grip[0] + 400, grip[1], steps=8)
    page.mouse.up()
    enter(page, "debts", "many")
    page.get_by_label("Lock age").click()

    page.go_back()
    expect(page.get_by_label("Lock age")).to_have_attribute("aria-pressed", "false")
    expect_prediction(page, loans.model, row.assign(debts=4, age=74))
    for earlier in (row.assign(debts=4), row, loans.frame.iloc[[0]]):
        page.go_back()
        expect_prediction(page, loans.model, earlier)
        expect(value(page, "age")).to_have_value(str(earlier["age"].item()))
    expect(page.locator("#row-number")).to_have_value("1")
    page.go_forward()
    expect_prediction(page, loans.model, row)


def test_a_link_that_does_not_fit_the_table_says_why(browser, server, loans):
    with visit(browser, server, link="#row=3&set.agee=30") as page:
        expect(page.locator("#alert")).to_contain_text("no column 'agee'. Did you mean 'age'?")
        expect_prediction(page, loans.model, loans.frame.iloc[[0]])


def test_predictions_and_true_labels_are_named(page, loans, labels):
    hover_loneliest_point(page)
    at = hovered_row(page) - 1
    shares = loans.model(loans.frame)[at]
    lines = page.locator("#map .hovertext .line").all_text_contents()
    predicted = f"Predicted: class {shares.argmax()} ({shares.max():.0%})"
    assert lines[1:4] == [predicted, f"True label: class {labels[at]}", f"client: K-{7 * at}"]
    expect(page.locator(".legend").first).to_have_text(re.compile("Predicted:.*class 1.*true label differs"))
    expect(page.locator("#map .point[style*='fill: none']")).to_have_count(80)
    expect(page.locator("#row-label .truth")).to_have_text(f"True label: class {labels[0]}")


def test_a_typed_value_is_used_or_the_page_says_why_not(page, loans):
    enter(page, "income", "120.25")
    row = loans.frame.iloc[[0]].assign(income=120.25)
    expect_prediction(page, loans.model, row)
    expect(value(page, "income")).to_have_value("120.25")
    expect(control(page, "income")).to_contain_text("Outside the usual range")
    for name, text, reason in [
        ("age", "300", "holds only 0 to 255"),
        ("age", "30.5", "whole numbers"),
        ("age", "", "cannot hold a missing value"),
        ("income", "1,5", "a point for decimals"),
        ("since", "2021-02-30", "write a date such as"),
    ]:
        before = value(page, name).input_value()
        enter(page, name, text)
        expect(page.locator("#alert")).to_contain_text(reason)
        expect(value(page, name)).to_have_value(before)
        expect_prediction(page, loans.model, row)
    load(page, 400)
    expect(page.locator("#alert")).to_have_text("The rows are numbered from 1 to 400.")
    expect(page.locator("#row-number")).to_have_value("1")
    expect_prediction(page, loans.model, row)


def test_a_row_is_found_by_its_identifier(page, loans):
    expect(page.locator(".identifier")).to_have_text("client: K-0")
    page.fill("#finder", "k-70")
    page.keyboard.press("Enter")
    expect(page.locator(".identifier")).to_have_text("client: K-70")
    expect_prediction(page, loans.model, loans.frame.iloc[[10]])
    page.fill("#finder", "K-70")
    page.get_by_role("button", name="client: K-707").click()
    expect(page.locator("#row-number")).to_have_value("102")
    page.fill("#finder", "K-.*")
    expect(page.locator("#matches")).to_have_text("No row has that identifier.")


def test_the_focus_stays_where_it_was(browser, server):
    with visit(browser, server, link=REJECTED) as page:
        for target, keys, result in [
            (page.locator("#find"), ["Enter"], ".answer"),
            (page.locator(".answer button").first, ["Enter"], ".answer"),
            (page.get_by_label("Lock debts"), ["Space"], ".answer"),
            (slider(page, "income"), ["End", "ArrowLeft"], ".changed"),
            (value(page, "age"), ["Control+a", "7", "0", "Enter"], ".changed"),
            (page.get_by_role("combobox", name="grade"), ["End"], ".changed"),
            (page.locator("#space-ils"), ["Enter"], "#overlay .current"),
            (page.locator("#choose-a"), ["ArrowDown"], "#lasso-a [style*='opacity: 0.3']"),
            (page.locator("#choose-b"), ["End"], ".difference .violin"),
            (page.locator("#download"), ["Enter"], ".changed"),
            (page.locator("#row-number"), ["ArrowUp"], ".control"),
            (page.locator("#search"), ["e", "Backspace"], ".control"),
            (page.locator("#reset"), ["Enter"], ".control"),
        ]:
            target.focus()
            for key in keys:
                page.keyboard.press(key)
            settle(page)
            expect(page.locator(result).first).to_be_attached()
            expect(target).to_be_focused()

        # Another row sorts the controls again, and has no answers.
        for target, then in [(slider(page, "age"), slider(page, "age")), (None, page.locator("#find"))]:
            order = names(page)
            if target is None:
                find_answers(page)
            (target or page.locator(".answer button").first).focus()
            page.evaluate("location.hash = `row=${document.querySelector('#row-number').valueAsNumber + 7}`")
            expect(page.locator(".control .name")).not_to_have_text(order)
            expect(then).to_be_focused()


@pytest.mark.parametrize("height", [600, 900])
def test_controls_plot_and_answers_share_a_window_of_800_pixels(browser, server, height):
    with visit(browser, server, 800, height, link=REJECTED) as page:
        find_answers(page)
        parts = (slider(page, names(page)[0]), page.locator("#map"), page.locator(".answer").first)
        for part in (*parts, page.locator("#prediction"), page.locator("#find")):
            expect(part).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, 800]
        assert parts[0].bounding_box()["width"] > 120
        assert parts[1].bounding_box()["height"] > 0.3 * height
        hover_loneliest_point(page)
        assert (
            page.locator("#map .hovertext").bounding_box()["height"] < 0.5 * parts[1].bounding_box()["height"]
        )


def test_two_tabs_share_nothing(browser, server, loans):
    context = browser.new_context()
    with visit(context, server) as first:
        load(first, 5)
        slider(first, "age").press("End")
        first.get_by_label("Lock age").click()
        first.click("#space-ils")
        with visit(context, server, width=1920) as second:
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
        expect(value(page, "age")).to_have_value(str(loans.frame["age"][0]))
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
        row = frame.iloc[[hovered_row(page) - 1]]
        for text in (
            f"Predicted: {OddNames().predict(row)[0]} (",
            row.index[0],
            f"{BOLD}: ",
            f"{FORMULA}: {row[FORMULA].item()}",
        ):
            assert text in label

        page.select_option("#target", label=TEMPLATE)
        page.click("#find")
        expect(page.locator(".answer").first).to_contain_text(TEMPLATE)
        original, *answers = download(page)
        assert (original[BOLD], original[f"'{FORMULA}"]) == ("1.5", f"'{FORMULA}")
        assert {answer["prediction"] for answer in answers} == {TEMPLATE}

        # The answers follow the class that is aimed for.
        page.select_option("#target", label=FORMULA)
        expect(page.locator(".answer").first).to_contain_text(f"To get “{FORMULA}”")
        assert not page.locator(".answer", has_text=f"To get “{TEMPLATE}”").count()
        page.select_option("#target", label=BOLD)
        expect(page.locator("#answers")).to_have_text(f"The prediction is “{BOLD}” already.")
        expect(page.locator("#overlay .goal")).to_have_count(0)
        page.select_option("#target", label=TEMPLATE)
        page.get_by_label(f"Lock {BOLD}").click()
        page.reload()
        expect(page.locator("#locks")).to_have_text(f"Locked: {BOLD}")
        expect(page.locator("#target")).to_have_value(TEMPLATE)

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

    with serve(model, frame) as server:
        for width in (1280, 800, 480):
            with visit(browser, server, width) as page:
                strong, reset = (
                    page.locator(each).bounding_box() for each in ("#prediction strong", "#reset")
                )
                assert (
                    strong["x"] + strong["width"] <= reset["x"] or strong["y"] >= reset["y"] + reset["height"]
                )
                for part in (page.locator("#prediction strong span"), *page.locator(".value").all()):
                    assert part.evaluate(SHORTFALL) < 1


def test_the_titanic_example(browser, titanic):
    with serve(titanic.model, titanic.frame, cache=True) as server, visit(browser, server) as page:
        expect(page.locator("#row-label")).to_have_text("Allen, Miss. Elisabeth Walton")
        expect(page.locator("#map .point")).to_have_count(1309)
        expect(page.locator("#prediction strong")).to_contain_text("survived")
        page.get_by_role("combobox", name="Title").select_option(label="Mr")
        page.get_by_role("combobox", name="sex").select_option(label="male")
        slider(page, "pclass").press("End")
        expect(page.locator("#prediction strong")).to_contain_text("died")
