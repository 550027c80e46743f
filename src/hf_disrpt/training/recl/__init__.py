"""Rationale-Enhanced Curriculum Learning (HITS at DISRPT 2025), step by step.

Each step takes the run that `read_run` gives. It skips what is done, and resumes what is not.
`examples/recl/` has a script for each.
"""

from collections.abc import Callable

from ...core.tasks import RELATIONS
from ...storage.files import Record
from .. import sft  # noqa: F401  It names the extra that brings TRL.
from ..reporting import print_scores
from ..runs import run_script
from .predicting import evaluate, mine
from .recipe import STAGES, Run, read_run
from .stages import merge_adapter, train_control, train_stage1, train_stage2
from .teaching import count_rationales, read_batch, write_batch, write_rationales

__all__ = [
    "evaluate",
    "main",
    "merge_adapter",
    "mine",
    "read_batch",
    "read_run",
    "run_all",
    "train_control",
    "train_stage1",
    "train_stage2",
    "write_batch",
    "write_rationales",
]


def run_all(run: Run) -> Record:
    """Every step and the control. Returns the counts of rationales, and each stage's dev scores."""
    run.refuse_processes("The whole chain")
    train_stage1(run)
    report: Record = {"rows": len(run.rows), "hard": len(mine(run))}
    if run.method.rationale != "none":
        # Once stage 2 has begun, later replies would not be the ones that it learns from.
        step = count_rationales if run.stage("stage2").has_begun else write_rationales
        report["rationales"] = dict(step(run))
    train_stage2(run)
    train_control(run)
    return report | {stage: evaluate(run, stage) for stage in STAGES}


def print_report(run: Run) -> None:
    """Run everything, and tell a person what came of it."""
    report = run_all(run)
    scores = {stage: {RELATIONS: report[stage]["mean"]} for stage in STAGES}
    print(f"Stage 1 got {report['hard']} of {report['rows']} train rows wrong.")
    print_scores(scores)
    print(f"The model is in {run.folder / 'stage2' / 'final'}.")


def main(step: Callable[[Run], object], description: str | None) -> None:
    """Run a step on the recipe and overrides of the command line, and print what it returns."""
    run_script(lambda path, overrides: print(step(read_run(path, overrides))), description)
