"""The figures' common style, and their bytes: small, and the same on every run."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

INK, MUTED = "#1d2733", "#66717f"
# Okabe and Ito's palette, which readers with colour blindness can tell apart.
_BLUE, _SKY, _GREEN, _ORANGE, _RED, _PINK = "#0072b2", "#56b4e9", "#009e73", "#e69f00", "#d55e00", "#cc79a7"
_LOOKS = {
    "ils": (_BLUE, "o", "-"),
    "vae": (_ORANGE, "s", "-"),
    "pca": (_RED, "D", "-"),
    "umap": (_GREEN, "^", "-"),
    "trimap": (_PINK, "v", "-"),
    "ils_paper": (_SKY, "o", "--"),
    "vae_paper": ("#946a12", "s", "--"),
    "raw": (MUTED, "", ":"),
    "ils_sparse": (_SKY, "o", "-"),
    "gd": (_ORANGE, "s", "-"),
    "gsg": (_GREEN, "^", "-"),
}
_OTHER_COLOURS = (INK, "#7b4fa6", "#8a949f", "#a1b100")
_OTHER_MARKERS = "PXhpd"
_STYLE = {
    "figure.dpi": 150,
    "font.size": 9,
    "text.parse_math": False,  # Users' names are text, dollar signs and all.
    "text.color": INK,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # Placing a title automatically lays out every tick again.
    "axes.edgecolor": "#b9c0c9",
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e7eaee",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
}


@dataclass(frozen=True)
class Picture:
    """A finished figure. `name` is the stem of its files. Neighbours with one `title` share a heading."""

    name: str
    title: str
    caption: str
    png: bytes
    pdf: bytes
    subject: str = ""

    @property
    def uri(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()


@contextmanager
def house_style() -> Iterator[None]:
    """Draw inside this, so that the reader's own matplotlibrc changes nothing."""
    with matplotlib.style.context(["default", _STYLE]):
        yield


def look(method: str, methods: Sequence[str]) -> dict[str, Any]:
    """How a method's line is drawn. Those that the paper lacks take their turn among `methods`."""
    if method in _LOOKS:
        return dict(zip(("color", "marker", "linestyle"), _LOOKS[method], strict=True))
    return nth_look([other for other in methods if other not in _LOOKS].index(method), _OTHER_COLOURS)


def nth_look(
    position: int, colours: Sequence[str] = (_BLUE, _RED, _GREEN, _ORANGE, _PINK, _SKY, INK)
) -> dict[str, Any]:
    marker = _OTHER_MARKERS[position % len(_OTHER_MARKERS)]
    return {"color": colours[position % len(colours)], "marker": marker, "linestyle": "-"}


def finish(figure: Figure, name: str, title: str, caption: str, subject: str = "") -> Picture:
    png, pdf = io.BytesIO(), io.BytesIO()
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    image = Image.frombuffer("RGBA", size, pixels).convert("RGB")
    image.quantize(method=Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(png, "png")
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None, "Creator": None, "Producer": None})
    return Picture(name, title, caption, png.getvalue(), pdf.getvalue(), subject)


def shortened(name: str, length: int = 40) -> str:
    return name if len(name) <= length else name[: length - 1] + "…"
