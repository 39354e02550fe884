"""Numbers as people write them."""

import re
import statistics

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ilsbench.datasets.files.buffers import (
    any_match,
    byte_at,
    from_raw,
    offsets,
    raw,
    shapes_of,
    without_empty,
)

_CURRENCIES = (
    *"$€£¥₹₩₽₺₪",
    *("r$", "us$", "kr", "kr.", "zł", "kč", "ft", "lei"),
    *("usd", "eur", "gbp", "chf", "jpy", "cny", "inr", "cad"),
    *("aud", "brl", "sek", "nok", "dkk", "pln", "czk"),
)
_CURRENCY = "|".join(map(re.escape, sorted(_CURRENCIES, key=len, reverse=True)))
_PLAIN = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_CODE = r"^(0\d+|\d{16,})$"
_GRADE = r"^\d\d?[+−–-]?$"
_MANY = 5_000
_EXACT_DIGITS = 15
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_EXACT_DIGITS + 3)])


def _written(group: str, mark: str) -> str:
    """Digits, perhaps in groups of three or in India's lakhs, and perhaps a fraction."""
    whole = rf"(\d*|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
    return rf"^[+-]?({whole}({mark}\d*)?(e[+-]?\d+)?|inf|infinity)$"


_MARKS = {"point": ("[, '’]", r"\."), "comma": ("[. '’]", ",")}


def plain_numbers(cells: pa.Array) -> np.ndarray | None:
    """The numbers of a column that needs no cleaning, else None."""
    try:
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def are_whole(numbers: np.ndarray) -> bool:
    return all((part == np.floor(part)).all() for part in (numbers[:64], numbers))


def as_integers(numbers: np.ndarray) -> np.ndarray | None:
    """The numbers as integers, if all are whole and small enough to be exact."""
    if not (are_whole(numbers[:64]) and max(numbers.max(), -numbers.min()) < 2**53):
        return None
    integers = numbers.astype("int64")
    return integers if (integers == numbers).all() else None


def are_codes(cells: pa.Array) -> bool:
    """Whether digits would be lost as a number: leading zeros, or more than a float holds."""
    lengths = np.diff(offsets(cells))
    suspects = (byte_at(cells, 0) == ord("0")) & (lengths > 1)
    if suspects.any():
        suspects &= byte_at(cells, 1) != ord(".")
    suspects |= lengths > _EXACT_DIGITS
    return bool(suspects.any()) and any_match(cells.filter(suspects), _CODE)


def may_be_grades(texts: pa.Array) -> np.ndarray | None:
    """Which of a few small whole numbers end in a minus, as both 2- the grade and 2- the debt do."""
    if len(texts) > 30 or pc.match_substring_regex(texts, _GRADE).false_count:
        return None
    sizes = pc.replace_substring_regex(texts, r"\D", "").cast(pa.int64()).to_numpy()
    marked = np.asarray(pc.match_substring_regex(texts, "[−–-]$"))
    return marked if marked.any() and (sizes.max() <= 20 or len(texts) <= 10) else None


def number_readings(texts: pa.Array) -> dict[str, np.ndarray]:
    """The texts' values with each decimal mark; NaN where a text is no number."""
    return (len(texts) > _MANY and _by_shape(texts)) or _readings(texts)


def _by_shape(texts: pa.Array) -> dict[str, np.ndarray] | None:
    """The readings of many texts from those of their few shapes: $1,204.50 has the shape $1,101.10.

    The shape tells the sign and the power of ten that go with the digits. None if a text is no number,
    or is not a plain multiple of its digits.
    """
    data = raw(texts)
    encoded = shapes_of(texts, keep_zeros=True)
    shapes, positions = encoded.dictionary, encoded.indices.to_numpy()
    shape_digits = pc.replace_substring_regex(shapes, r"\D", "")
    counts = np.diff(offsets(shape_digits))
    has_other_digits = pc.match_substring_regex(shapes, r"(?i)[\d.,]e[+-]?\d|inf|[^\PN\d]").true_count
    if has_other_digits or counts.max() > _EXACT_DIGITS:
        return None
    readings = _readings(shapes)
    if all(np.isnan(reading).any() for reading in readings.values()):
        return None
    ends = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(counts.take(positions), out=ends[1:])
    digits, shape_value = _whole(from_raw(data[data - ord("0") <= 9], ends)), _whole(shape_digits)
    for name, reading in readings.items():
        with np.errstate(divide="ignore", invalid="ignore"):
            places = np.where(shape_value > 0, np.rint(np.log10(shape_value / np.abs(reading))), 0)
        # Both sides of the division are exact, so it rounds as parsing the text does.
        divisors = np.copysign(_POWERS_OF_TEN.take(np.nan_to_num(places).astype(int)), reading)
        readings[name] = digits / np.where(np.isnan(reading), np.nan, divisors).take(positions)
    return readings


def _whole(digits: pa.Array) -> np.ndarray:
    return without_empty(digits).cast(pa.int64()).fill_null(0).to_numpy().astype(float)


def _readings(texts: pa.Array) -> dict[str, np.ndarray]:
    texts = _standard_form(texts)
    readings = {}
    for name, (group, mark) in _MARKS.items():
        valid = pc.match_substring_regex(texts, _written(group, mark))
        digits = pc.replace_substring_regex(texts.filter(valid), group, "")
        digits = pc.replace_substring(digits, ",", ".")
        digits = pc.if_else(pc.match_substring_regex(digits, _PLAIN), digits, "nan")
        readings[name] = np.full(len(texts), np.nan)
        readings[name][np.asarray(valid)] = digits.cast(pa.float64())
    return readings


def _standard_form(texts: pa.Array) -> pa.Array:
    """Lower-case ASCII with the sign in front, no currency, and per cent as an exponent."""
    texts = pc.ascii_lower(texts)
    if pc.string_is_ascii(texts).false_count:
        texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), "[−–]", "-")
    if not pc.match_substring_regex(texts, rf"{_CURRENCY}|[%(]|-$").true_count:
        return texts
    # 7 beside 5% may mean 7 or 0.07, so the rarer form counts as no number.
    per_cent = pc.ends_with(texts, "%")
    rarer = pc.invert(per_cent) if per_cent.true_count >= per_cent.false_count else per_cent
    texts = pc.if_else(pc.and_(rarer, pc.not_equal(texts, "0")), pa.scalar("", texts.type), texts)
    # Only one currency: amounts in two are not one column of numbers.
    signs = pc.struct_field(pc.extract_regex(texts, f"(?P<sign>{_CURRENCY})"), "sign")
    currency = re.escape(statistics.mode(signs.drop_null().to_pylist() or ["$"]))
    for pattern, replacement in (
        # Excel's accounting format writes zero as a dash.
        (rf"^{currency} *-$|^- +{currency}$", "0"),
        (rf"^([(+-]?){currency} *| *{currency}$", r"\1"),
        (r"^\((.+)\)$|^(.+)-$", r"-\1\2"),
        (" ?%$", "e-2"),
    ):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts
