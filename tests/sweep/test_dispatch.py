from itertools import combinations

from sweep.sweeping import scores

from ilsbench.scripts.records import MULTIRUN, is_run, multirun_jobs, read_run


def overlap(first, second):
    (start, end), (other_start, other_end) = first.details["span"], second.details["span"]
    return start < other_end and other_start < end


def test_two_workers_share_the_grid_and_a_timed_cell_runs_alone(lab):
    grid = ("tasks=[embedding,counterfactual]", "methods=[toy,twin]", "method.toy.pause=0.7", "threads=2")
    timed = (
        "searches=[ils,gd]",
        "+counterfactual.datasets.blobs={k:2,neighbours:3}",
        "counterfactual.spaces=[toy]",
    )
    assert lab.run(*grid, *timed, "method.twin.pause=0.7", "executor.workers=2") == 0
    pairs = [{a.task, b.task} for a, b in combinations(lab.records(), 2) if overlap(a, b)]
    assert {"embedding"} in pairs
    assert not any("counterfactual" in pair for pair in pairs)
    assert [record.task for record in lab.records()].count("counterfactual") == 2
    assert len({child for *_, child, _ in lab.started()}) == 2
    assert {record.details["threads"] for record in lab.records()} == {"2"}


def test_the_jobs_of_a_multirun_have_their_own_folders_and_share_equal_cells(lab):
    assert lab.run("-m", "methods=[toy,twin]", "k=2", "method.toy.scale=1,3") == 0
    jobs = multirun_jobs(lab.output)
    assert [job.name for job in jobs] == ["method.toy.scale=1", "method.toy.scale=3"]
    variants = [[record.variant for record in read_run(job).records] for job in jobs]
    assert variants == [["default", "default"], ["scale=3", "default"]]
    assert len(lab.started()) == 3

    kept = scores(jobs[0])
    assert lab.run("-m", "methods=[toy,twin],[twin]", "k=2") == 0
    assert len({*jobs, *multirun_jobs(lab.output)}) == 4
    assert scores(jobs[0]) == kept

    assert lab.run("k=2") == 0
    assert is_run(lab.output)
    assert multirun_jobs(lab.output) == []
    assert len(lab.started()) == 3


def test_the_same_command_rewrites_a_damaged_index(lab):
    command = ("-m", "k=2", "method.toy.scale=1,3")
    assert lab.run(*command) == 0
    (lab.output / MULTIRUN).write_text("<<<<<<< HEAD")
    assert lab.run(*command) == 0
    assert len(multirun_jobs(lab.output)) == len(lab.started()) == 2
