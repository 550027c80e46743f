"""Store the rationales that `vllm run-batch` wrote to OUTPUT_DIR/results.jsonl.

python examples/vllm/read_batch.py examples/recipes/recl-paper.yaml data=disrpt
"""

from hf_disrpt.training import recl

if __name__ == "__main__":
    recl.main(lambda run: recl.read_batch(run, run.folder / "results.jsonl"), __doc__)
