"""What each of torchrun's workers does: one weighted step, and then a training script."""

import runpy
import sys
from pathlib import Path

from one_step import gradient_of
from safetensors.torch import save_file
from sft_step import WEIGHTED, sft_trainer

if __name__ == "__main__":
    _, language_model, output, *sys.argv = sys.argv
    worker = sft_trainer(language_model, output, WEIGHTED, batch=1, accumulate=2)
    name = f"{worker.args.process_index}-of-{worker.args.world_size}"
    save_file({"gradient": gradient_of(worker)}, Path(output, name))
    runpy.run_path(sys.argv[0], run_name="__main__")
