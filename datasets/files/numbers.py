"""Numbers as people write them."""

import re
import statistics

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_CURRENCIES = (
    *"$€£¥₹₩₽₺₪",
    *("r$", "us$", "kr", "kr.", "zł", "kč", "ft", "lei"),
    *("usd", "eur", "gbp", "chf", "jpy", "cny", "inr", "cad"),
    *("aud", "brl", "sek", "nok", "dkk", "pln", "czk"),
)
_CURRENCY = "|".join(map(re.escape, sorted(_CURRENCIES, key=len, reverse=True)))
_PLAIN = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_CODE = r"^(0\d+|\d{16,})$"


def _written(group: str, mark: str) -> str:
    """Digits, perhaps in groups of three or in India's lakhs, and perhaps a fraction."""
    whole = rf"(\d*|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
    return rf"^[+-]?({whole}({mark}\d*)?(e[+-]?\d+)?|inf|infinity)$"


_MARKS = {"point": ("[, '’]", r"\."), "comma": ("[. '’]", ",")}


def plain_numbers(cells: pa.Array) -> np.ndarray | None:
    """The numbers of a column that needs no cleaning, else None."""
    try:
        cells[:64].cast(pa.float64())  # A cast that fails still goes through every cell.
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def are_codes(cells: pa.Array) -> bool:
    """Whether digits would be lost as a number: leading zeros, or more than a float holds."""
    lengths = pc.binary_length(cells)
    suspects = pc.or_(pc.and_(pc.starts_with(cells, "0"), pc.greater(lengths, 1)), pc.greater(lengths, 15))
    return pc.match_substring_regex(cells.filter(suspects), _CODE).true_count > 0


def number_readings(texts: pa.Array) -> dict[str, np.ndarray]:
    """The texts' values with each decimal mark; NaN where a text is no number."""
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
