"""The `ils-reproduce` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

lazy from omegaconf import OmegaConf

from ilsbench.scripts.commands.terminal import INTERRUPTED, printable, run_reporting
lazy from ilsbench.scripts.records import Record
lazy from ilsbench.scripts.sweep.config import compose_jobs
lazy from ilsbench.scripts.sweep.driver import Driver
lazy from ilsbench.scripts.sweep.plan import plan_jobs
lazy from ilsbench.scripts.sweep.survey import Surveyor

EXAMPLES = """\
examples:
  ils-reproduce experiment=demo                  no download; the others are quick, peers and paper
  ils-reproduce experiment=quick datasets=[sonar,credit] methods=[ils,pca] k=[2,10] seeds=[0,1] output=DIR
  ils-reproduce -m experiment=demo method.ils.sigma=1,2,5
  ils-reproduce experiment=quick datasets=[61] methods=[ils,sklearn.manifold.Isomap]
  ils-reproduce experiment=quick datasets=[loans] +dataset.loans.path=loans.csv +dataset.loans.target=approved
  ils-reproduce experiment=demo metrics=[triplet_accuracy,mine] +metric.mine._target_=my_module.score
  ils-reproduce experiment=demo tasks=[counterfactual] counterfactual.spaces=[ils,ils_paper,pca]
  ils-reproduce executor=dask executor.address=tcp://HOST:8786

Run a command again to resume it. The exit status is 1 if a cell failed, and 2 if the run could not go on.
"""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ils-reproduce",
        description="Run the paper's experiments, or your own, and write the report.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="run a job for each value of KEY=A,B")
    parser.add_argument(
        "-cd",
        "--config-dir",
        type=Path,
        metavar="DIR",
        help="your own dataset/, method/, metric/, search/ and experiment/ files",
    )
    parser.add_argument("-c", "--cfg", choices=["job"], help="print every setting, and run nothing")
    parser.add_argument("--dry-run", action="store_true", help="list the planned cells, and run nothing")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_intermixed_args(argv)
    status = run_reporting("ils-reproduce", lambda: run(args), error_status=2)
    if status == INTERRUPTED:
        print("Stopped. The same command resumes the run.", file=sys.stderr)
    return status


def run(args: argparse.Namespace) -> int:
    if args.config_dir and not args.config_dir.is_dir():
        raise NotADirectoryError(f"--config-dir: {args.config_dir} is not a folder.")
    jobs = compose_jobs(args.overrides, args.multirun, args.config_dir)
    sys.path.extend(path for path in jobs[0].import_paths if path not in sys.path)
    if args.cfg:
        print(*(OmegaConf.to_yaml(job.settings) for job in jobs), sep="---\n", end="")
        return 0
    if args.dry_run:
        surveyor = Surveyor()
        print(*(work.cell.label for plan in plan_jobs(jobs, surveyor) for work in plan.works), sep="\n")
        return 1 if surveyor.problems else 0

    flags = [f"--config-dir={args.config_dir}"] if args.config_dir else []
    driver = Driver(jobs, flags, args.overrides, args.multirun)
    try:
        driver.run()
    finally:
        if driver.failures:
            list_failures(driver.failures)
    return 1 if driver.failures else 0


def list_failures(failures: list[Record]) -> None:
    print(f"Failed cells: {len(failures)}. The same command tries them again.", file=sys.stderr)
    lines = []
    for record in failures:
        # A failed download leaves hundreds of cells with no checksum, all for one cause.
        cells = record.label if record.checksum else f"every cell of {record.dataset}"
        lines.append(printable(f"  {cells}: {record.outcome}: {record.message}"))
    print(*dict.fromkeys(lines), sep="\n", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
