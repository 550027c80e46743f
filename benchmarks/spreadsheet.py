"""Print how fast the rows of a spreadsheet are parsed, beside the same text in one file.

python benchmarks/spreadsheet.py --data DIR [--rows 10000] [--model mini]
"""

import argparse
import csv
import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from raw_text import plain_text
from tables import print_table

from hf_disrpt import read_corpus

WORDS_IN_A_ROW = 25  # so that 10,000 rows are within the limit of one document


def measure(source, output, model):
    """Seconds, seconds of processor time, and the peak of memory in MB."""
    command = [sys.executable, "-m", "hf_disrpt", "parse", source, "-o", output, "--model", model]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit(f"Parsing {source.name} failed.")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, round(peak)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data")
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--model", default="mini")
    options = parser.parse_args()

    gum = read_corpus("eng.erst.gum", "dev", data=options.data, kind="tok")
    words = cycle(word for d in gum if not d.masked for word in plain_text(d).split())
    texts = [" ".join(islice(words, WORDS_IN_A_ROW)) for _ in range(options.rows)]
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "all.txt").write_text("\n\n".join(texts), "utf-8")
        for table, own in [("all.csv", texts), ("tenth.csv", texts[: len(texts) // 10])]:
            with (folder / table).open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("id", "text"), *enumerate(own)])
        results = [
            [label, *measure(folder / source, folder / "out.csv", options.model)]
            for label, source in [
                ("one file", "all.txt"),
                (f"{len(texts):,} rows", "all.csv"),
                (f"{len(texts) // 10:,} rows", "tenth.csv"),
            ]
        ]
    header = ["input", "seconds", "processor seconds", "peak MB"]
    print_table(f"The table of documents, with {options.model}", header, results)
    print(f"The rows run at {results[0][1] / results[1][1]:.0%} of the speed of the one file.")


if __name__ == "__main__":
    main()
