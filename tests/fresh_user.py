"""Runs each argument as the program of a user who has not imported hf_disrpt.

The slow imports happen once, and each program gets a fork of that interpreter.
"""

import multiprocessing
import sys

import datasets
import evaluate  # noqa: F401
from transformers import AutoModel, AutoProcessor, Pipeline, PreTrainedModel  # noqa: F401

if __name__ == "__main__":
    assert "hf_disrpt" not in sys.modules
    datasets.config.USE_PARQUET_EXPORT = False
    for program in sys.argv[1:]:
        user = multiprocessing.get_context("fork").Process(target=exec, args=[program, globals()])
        user.start()
        user.join()
        assert user.exitcode == 0, program
