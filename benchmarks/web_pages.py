"""How much of the articles and of the furniture of real web pages is parsed.

The folder has the pages and `expected.json`, which gives passages of each page's article ("with")
and of its furniture ("without"), as the evaluation data of trafilatura does.
"""

import argparse
import json
import unicodedata
import warnings
from collections import Counter
from pathlib import Path

import hf_disrpt


def plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, found, total = parser.parse_args().folder, Counter[str](), Counter[str]()
    warnings.simplefilter("ignore")
    for name, passages in json.loads((folder / "expected.json").read_bytes()).items():
        (page,) = hf_disrpt.read(folder / name)
        parsed = plain("".join(page.text[b.start_char : b.end_char] for b in page.blocks or ()))
        for kind in ("with", "without"):
            found[kind] += sum(plain(passage) in parsed for passage in passages[kind])
            total[kind] += len(passages[kind])
    for kind, part in (("with", "articles"), ("without", "furniture")):
        print(f"{found[kind] / total[kind]:.1%} of {total[kind]} passages of the {part}")


if __name__ == "__main__":
    main()
