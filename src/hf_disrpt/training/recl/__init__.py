"""Rationale-Enhanced Curriculum Learning (HITS at DISRPT 2025), step by step.

Each step takes the run that `read_run` gives. It skips what is done, and resumes what is not.

Example:
    >>> from hf_disrpt.training import recl
    >>> run = recl.read_run("examples/recipes/recl-small.yaml", ["data=disrpt"])
    >>> recl.train_stage1(run)
    >>> hard_rows = recl.mine(run)
"""

from .predicting import evaluate, mine
from .recipe import read_run
from .stages import merge_adapter, train_control, train_stage1, train_stage2
from .steps import main, run_all
from .teaching import read_batch, write_batch, write_rationales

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
