"""What planning needs to know of each dataset."""

import json
import sys
from dataclasses import dataclass

from ilsbench.datasets.loading import TEST_SHARE, load_table
from ilsbench.datasets.openml_cache import DownloadFailed
from ilsbench.datasets.published import SHAPES, Shape
from ilsbench.scripts.commands.terminal import printable
from ilsbench.scripts.sweep.config import Settings


@dataclass(frozen=True)
class Survey:
    rows: int
    columns: int
    checksum: str
    test_share: float
    image_shape: tuple[int, ...] | None
    # Why there is no data. The size is then the expected one, or 0 if none is known.
    problem: str = ""


class Surveyor:
    """Loads each dataset once for all the jobs of a command, and gives up on a download only once."""

    def __init__(self) -> None:
        self.surveys: dict[str, Survey] = {}
        self.problems: dict[tuple[str, int], str] = {}

    def survey(self, dataset: Settings) -> Survey:
        key = json.dumps(dataset)
        if key not in self.surveys:
            self.surveys[key] = self._load(dataset)
        return self.surveys[key]

    def _load(self, dataset: Settings) -> Survey:
        download = dataset["name"], dataset.get("openml_id", 0)
        if "file" in dataset or download not in self.problems:
            try:
                table = load_table(dataset)
                rows, columns = table.features.shape
                return Survey(rows, columns, table.checksum(), table.test_share, table.image_shape)
            except DownloadFailed as error:
                self.problems[download] = str(error)
                print(printable(str(error)), file=sys.stderr)
        expected = SHAPES.get(dataset["openml_id"], Shape(0, 0))
        return Survey(
            expected.rows,
            expected.features,
            checksum="",
            test_share=dataset.get("test_share", TEST_SHARE),
            image_shape=tuple(dataset.get("image_shape", ())) or None,
            problem=self.problems[download],
        )
