"""The process that downloads one dataset: `openml_download ID FILE STALL_SECONDS`."""

import sys
from functools import partialmethod

import openml
import pandas as pd
import requests

from ilsbench.datasets.openml_cache import FORMAT


def download(openml_id: int, path: str, stall_seconds: float) -> None:
    # The client sets no time-out, so a silent server would hold it for good.
    with_timeout = partialmethod(requests.Session.request, timeout=stall_seconds)
    requests.Session.request = with_timeout  # type: ignore[assignment, method-assign]
    openml.config.set_retry_policy("human", n_retries=2)

    dataset = openml.datasets.get_dataset(openml_id, download_data=True)
    frame: pd.DataFrame = dataset.get_data()[0]
    for column in frame:
        if isinstance(frame[column].dtype, pd.SparseDtype):
            frame[column] = frame[column].sparse.to_dense()
    frame.attrs = {"format": FORMAT, "openml_id": openml_id, "target": dataset.default_target_attribute}
    frame.to_parquet(path, compression="zstd", write_page_checksum=True)


if __name__ == "__main__":
    try:
        download(int(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
    except Exception as error:
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))
