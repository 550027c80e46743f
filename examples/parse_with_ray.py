"""Parse JSON Lines with Ray Data, on this machine or on the cluster that RAY_ADDRESS names.

    pip install "ray[data]"
    python examples/parse_with_ray.py posts.jsonl parsed.jsonl

Each line has an `id` and a `text`. The output is that of `hf-disrpt parse`.
"""

import sys
from pathlib import Path

import ray

import hf_disrpt
from hf_disrpt.storage.files import write_text

parse = hf_disrpt.load()  # each worker gets its name, and loads the weights once


def parse_batch(rows):
    texts = [hf_disrpt.Document(row["text"], id=row["id"]) for row in rows.to_pylist()]
    return {"line": [hf_disrpt.render([document], format="json") for document in parse(texts)]}


if __name__ == "__main__":
    source, output = map(Path, sys.argv[1:])
    ray.data.DataContext.get_current().execution_options.preserve_order = True
    posts = ray.data.read_json(str(source.resolve()))
    parsed = posts.map_batches(parse_batch, batch_size=64, batch_format="pyarrow")
    write_text((row["line"] for row in parsed.iter_rows()), output)
