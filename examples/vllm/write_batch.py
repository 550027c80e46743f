"""Write the teacher's requests to OUTPUT_DIR/requests.jsonl, for `vllm run-batch`.

python examples/vllm/write_batch.py examples/recipes/recl-paper.yaml data=disrpt
"""

from hf_disrpt.training import recl

if __name__ == "__main__":
    recl.main(lambda run: recl.write_batch(run, run.folder / "requests.jsonl"), __doc__)
