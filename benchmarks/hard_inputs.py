"""How many small texts of awkward kinds a model splits rightly.

    python benchmarks/hard_inputs.py FILE [--model base]

Each line of the file is a JSON object with a `kind` and a `text`. A unit must start where each
string of `must_start` first occurs, and none may start inside a string of `must_not_split`.
"""

import argparse
import json
from pathlib import Path

import hf_disrpt


def is_right(case, document):
    text, starts = case["text"], {edu.start_char for edu in document.edus}
    inside = {text.index(part) + n for part in case["must_not_split"] for n in range(1, len(part))}
    return starts >= set(map(text.index, case["must_start"])) and not starts & inside


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args()
    cases = list(map(json.loads, options.file.read_text("utf-8").splitlines()))
    documents = hf_disrpt.load(options.model)([case["text"] for case in cases])
    wrong = [pair for pair in zip(cases, documents, strict=True) if not is_right(*pair)]
    for case, document in wrong:
        print(f"{case['kind']}: {[edu.text for edu in document.edus]}")
    print(f"{len(cases) - len(wrong)} of {len(cases)} are right.")


if __name__ == "__main__":
    main()
