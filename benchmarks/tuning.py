"""Tune a parser on a few files of a treebank, and score it from raw text on some of the others.

python benchmarks/tuning.py treebanks/sts/rs3 runs/tuning
"""

import argparse
import random
import shutil
import subprocess
import sys
import time
import warnings
from pathlib import Path

from tables import print_table

import hf_disrpt
from hf_disrpt import Document
from hf_disrpt.metrics.documents import score_documents


def scores(model, gold):
    parse = hf_disrpt.load(model)
    parsed = parse([Document(d.text, id=d.id, words=d.words) for d in gold])
    trees = hf_disrpt.score(gold, parsed, task="tree")
    units = score_documents(gold, parsed, "segmentation")["f_score"]
    return [100 * score for score in (units, trees["span"], trees["full"])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path, help="a folder of .rs3 files")
    parser.add_argument("folder", type=Path, help="a new folder to work in")
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("--model", default="open")
    parser.add_argument("--documents", type=int, default=20, help="to tune on, dev included")
    parser.add_argument("--others", type=int, default=40, help="to score on")
    options = parser.parse_args()

    warnings.simplefilter("ignore")  # the treebanks' defects are listed in the manual
    files = sorted(options.treebank.glob("*.rs[34]"))
    random.Random(0).shuffle(files)
    own, others = files[: options.documents], files[options.documents :][: options.others]
    data, tuned = options.folder / "data", options.folder / "model"
    data.mkdir(parents=True)
    for file in own:
        shutil.copy(file, data)
    command = ["train", "--from", options.model, "--data", data, "-o", tuned, *options.overrides]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "hf_disrpt", *command], check=True)
    seconds = time.perf_counter() - start

    gold = [document for file in others for document in hf_disrpt.read(file)]
    words = sum(len(hf_disrpt.read(file)[0].words) for file in own)
    rows = [[options.model, *scores(options.model, gold)], ["tuned", *scores(tuned, gold)]]
    title = f"{len(gold)} other documents, after {seconds:.0f} s on {len(own)} of {words:,} words"
    print_table(title, ["model", "units", "Span", "Full"], rows, ".1f")


if __name__ == "__main__":
    main()
