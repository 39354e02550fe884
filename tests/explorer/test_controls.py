import numpy as np
import pandas as pd
import pytest

from ils._tabular.encoding import TableEncoder
from ils.explorer.controls import Control, Unit
from ils.explorer.names import abbreviate

DOLLARS, PERCENT = Unit("$", "", 2, True), Unit("", "%", 0, False, 100.0)
RANDOM = np.random.default_rng(0)


def control_of(values, unit=None):
    frame = pd.DataFrame({"x": values})
    encoder = TableEncoder().fit(frame)
    return Control(encoder.columns_[0], frame["x"].dtype, unit), encoder.codes(frame)[:, 0]


@pytest.mark.parametrize(
    ("values", "unit", "texts"),
    [
        ([1200.5, -3, 0], DOLLARS, ["$1,200.50", "-$3.00", "$0.00"]),
        ([0.07, 0.125, 0.29], PERCENT, ["7%", "12.5%", "29%"]),
        ([1234567.0, 5], Unit("", " €", 0, True), ["1,234,567 €", "5 €"]),
        ([52.520008, 52.61, np.nan], None, ["52.520008", "52.61", "(missing)"]),
        (np.float32([0.3, 1e6]), None, ["0.3", "1000000"]),
        ([2**53, 1], None, ["9007199254740992", "1"]),
        (pd.to_timedelta([9, 30], "D"), None, ["9 days", "30 days"]),
        (pd.to_datetime(["1901-02-03", "2020-01-01"]), None, ["1901-02-03", "2020-01-01"]),
        (pd.DatetimeIndex(["2020-06-01 10:27:58"], tz="Europe/Rome"), None, ["2020-06-01 10:27:58"]),
        (["", "a", None], None, ["", "a", "(missing)"]),
    ],
)
def test_a_cell_is_spelt_as_written_and_reads_back(values, unit, texts):
    control, codes = control_of(values, unit)
    assert list(map(control.spell, codes)) == texts
    np.testing.assert_array_equal(list(map(control.read, texts)), codes)


def test_a_computed_number_is_rounded_unless_it_must_be_exact():
    control, codes = control_of(RANDOM.normal(size=100))
    assert max(len(control.spell(code)) for code in codes) <= len("-1.2345")
    assert [control.read(control.spell(code, exact=True)) for code in codes] == codes.tolist()


@pytest.mark.parametrize("text", ["1200.5", " $ 1,200.50 ", "1 200.5", "+1.2005e3"])
def test_a_number_may_be_typed_with_or_without_its_unit(text):
    assert control_of([1.5, 2], DOLLARS)[0].read(text) == 1200.5


@pytest.mark.parametrize("text", ["1,5", "1,200", "1.200,50", "5%", "nan", "inf", "1e99", "1_0", "--1"])
def test_an_unclear_number_is_refused(text):
    with pytest.raises(ValueError, match="x cannot be"):
        control_of([1.5, 2])[0].read(text)


@pytest.mark.parametrize(
    "values",
    [
        RANDOM.lognormal(3, 2, 2_000).round(2),
        -RANDOM.pareto(1, 2_000),
        np.append(np.zeros(18_000, int), RANDOM.lognormal(7, 1.5, 2_000).astype(int)),
        np.append(RANDOM.normal(1e6, 5, 2_000).round(1), [0, np.nan]),
    ],
)
def test_ticks_span_the_column_and_few_rows_share_a_step(values):
    control, codes = control_of(values)
    ticks = control.ticks(codes)
    assert (ticks[0], ticks[-1]) == (np.nanmin(codes), np.nanmax(codes))
    assert len({control.spell(tick) for tick in ticks}) == len(ticks) > 50
    assert np.histogram(codes[np.abs(codes) > 0], ticks)[0].max() < 0.05 * 2_000


def test_short_names_differ_and_leave_short_ones_alone():
    words = ["total", "number of", "CreditLines", "_months_", "12", "24", "überfällige", "x" * 30, " (", "%)"]
    for _ in range(50):
        names = sorted({"".join(RANDOM.choice(words, RANDOM.integers(1, 8))) for _ in range(30)})
        short = abbreviate(names, 20)
        assert len(set(short)) == len(names)
        assert all(cut == name for cut, name in zip(short, names, strict=True) if len(name) <= 20)
    names = [f"number of payments missed in the last {months} months" for months in (12, 24)]
    assert abbreviate(names, 24) == ["number of payments… 12…", "number of payments… 24…"]
