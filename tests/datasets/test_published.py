from report.generated import record, write_run

from ilsbench.datasets.published import CHECKSUMS
from ilsbench.scripts.report.build import build_report


def test_the_report_says_which_checksums_are_the_published_ones(tmp_path):
    (sonar,) = CHECKSUMS["sonar"]
    checksums = {"sonar": sonar, "credit": sonar, "loans": sonar}
    records = [record(name, "pca", {"knn_accuracy": 0.5}, checksum=text) for name, text in checksums.items()]
    records.append(record("mnist", "pca", outcome="error"))
    page = build_report(write_run(tmp_path, records)).read_text(encoding="utf-8")
    assert "checksum is that of the published run for sonar." in page
    assert "s for credit. That is no error" in page
