"""report.html: one file, with no script and no request."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ilsbench.scripts.report.data.names import counted
from ilsbench.scripts.report.render.canvas import Picture
from ilsbench.scripts.report.render.table import Table


def by_title(exhibits: Iterable[Table | Picture]) -> list[list[Table | Picture]]:
    """Those that share a heading. A picture that is also written under a second name is shown once."""
    groups = [list(group) for _, group in groupby(exhibits, lambda each: (type(each), each.title))]
    return [
        [each for at, each in enumerate(group) if not (at and _is_same_picture(each, group[at - 1]))]
        for group in groups
    ]


def _is_same_picture(first: Table | Picture, second: Table | Picture) -> bool:
    return isinstance(first, Picture) and isinstance(second, Picture) and first.png == second.png


def page(template: str, **context: Any) -> str:
    environment = Environment(
        loader=PackageLoader("ilsbench.scripts.report.render", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"counted": counted, "by_title": by_title}
    return environment.get_template(template).render(context)
