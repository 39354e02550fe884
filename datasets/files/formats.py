"""A spreadsheet's number formats, such as `00000`, `0.0%` and `"$"#,##0.00`."""

import re
from functools import cache

from ils._tabular.units import Unit

# The formats that a workbook names by number alone, as they show a positive number in the United States.
BUILT_IN = {
    str(number): code
    for code, numbers in {
        "0.00": [2],
        "#,##0": [3, 37, 38, 41],
        "#,##0.00": [4, 39, 40, 43],
        "$#,##0": [5, 6, 42],
        "$#,##0.00": [7, 8, 44],
        "0%": [9],
        "0.00%": [10],
    }.items()
    for number in numbers
}
# Quoted text, an escaped character, a currency with its locale; or a colour, a gap or a filling.
_LITERAL = r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].'
_AFFIX = rf'(?:{_LITERAL}|[^\w#?@"\\\[*;.,/])*+'
_NUMBER = re.compile(
    rf"(?P<prefix>{_AFFIX})(?P<whole>[#0,]*[#0])(?:\.(?P<fraction>[0#]+))?(?P<suffix>{_AFFIX})(?:;.*)?"
)


@cache
def padding(code: str) -> int:
    """The digits to which the format fills a whole number with leading zeros, or 0."""
    return len(code) if re.fullmatch("00+", code) else 0


@cache
def unit_of_format(code: str) -> Unit | None:
    """The unit in which the format shows a positive number."""
    parts = _NUMBER.fullmatch(code)
    if not parts:
        return None
    prefix, suffix = (re.sub(_LITERAL, r"\1\2\3", parts[side]) for side in ("prefix", "suffix"))
    scale = 100.0 if "%" in re.sub(_LITERAL, "", code) else 1.0
    unit = Unit(prefix.lstrip(), suffix.rstrip(), len(parts["fraction"] or ""), "," in parts["whole"], scale)
    return None if unit == Unit() else unit
