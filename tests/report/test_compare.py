from dataclasses import replace

import pytest
from report.generated import every_task, record, write_run

from ilsbench.scripts import cli
from ilsbench.scripts import records as stored


@pytest.fixture
def compare(tmp_path, capsys):
    def lines(first, second, *flags):
        folders = [str(write_run(tmp_path / name, own)) for name, own in (("a", first), ("b", second))]
        assert cli.main(["compare", *folders, *flags]) == 0
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return lines


def run(sigma, accuracies, numpy="2.4", max_rows=None):
    return [
        record(
            "wine",
            method,
            {"triplet_accuracy": value if method == "ils" else 0.5, "fit_seconds": value * sigma},
            seed=seed,
            variant=f"sigma={sigma}" if method == "ils" else "default",
            config={"settings": {"sigma": sigma} if method == "ils" else {}, "max_rows": max_rows},
            versions={"numpy": numpy, "torch": "2"},
        )
        for seed, value in enumerate(accuracies)
        for method in ("ils", "pca")
    ]


def test_a_run_does_not_differ_from_itself(compare):
    lines = compare(every_task(), every_task(), "--times")
    assert sum(line.endswith(": no difference.") for line in lines) == 4


def test_settings_versions_and_scores_that_differ(compare):
    lines = compare(run(1, [0.7, 0.8, 0.9]), run(2, [0.71, 0.812, 0.908, 0.1], numpy="2.5"))
    assert "seeds B 3" in lines
    assert "method.ils.sigma 1 2 embedding ils" in lines
    assert "numpy 2.4 2.5" in lines
    assert (
        "embedding ils wine 2 triplet_accuracy 0.8000 0.8100 +0.0100 [+0.0050, +0.0150] n=3 B wins" in lines
    )
    assert "1 of 2 scores in common differ." in lines
    assert not [line for line in lines if "torch" in line or "pca" in line or "fit_seconds" in line]
    assert any("fit_seconds" in line for line in compare(run(1, [0.7]), run(2, [0.7]), "--times"))


def test_scores_of_other_rows_get_no_interval(compare):
    lines = compare(run(1, [0.7, 0.8]), run(1, [0.6, 0.7], max_rows=50))
    assert "max_rows null 50 every method" in lines
    assert "embedding ils wine 2 triplet_accuracy 0.7500 0.6500 -0.1000 – other seeds or rows" in lines


def test_an_edit_of_a_users_code_and_a_name_with_control_characters(compare):
    first = [record("a\x1b[2J", "mine", {"x": 1}, config={"code": {"my_module": "aaa"}})]
    lines = compare(first, [replace(first[0], scores={"x": 2}, config={"code": {"my_module": "bbb"}})])
    assert "code.my_module aaa bbb embedding mine" in lines
    assert "\x1b" not in "".join(lines)


def test_a_folder_that_holds_no_single_run_is_named(tmp_path, capsys):
    assert cli.main(["compare", str(tmp_path), str(tmp_path)]) == 1
    assert "holds no run" in capsys.readouterr().err
    (tmp_path / stored.MULTIRUN).write_text(stored.multirun_text("", ["sigma=1"]))
    assert cli.main(["compare", str(tmp_path), str(tmp_path)]) == 1
    assert "Name one of its jobs" in capsys.readouterr().err
