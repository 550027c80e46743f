"""Store a trained parser compactly, as the bundled ones are. `--model FOLDER` loads the result.

python examples/bundle_parser.py runs/parser-small/final src/hf_disrpt/pretrained/mini
"""

import argparse
from pathlib import Path

import hf_disrpt
from hf_disrpt.models.bundled import save_bundle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()

    parse = hf_disrpt.pipeline(model=options.model, device="cpu")
    backbone = parse.model.encoder.config.name_or_path
    save_bundle((parse.model, parse.processor), backbone, options.output)


if __name__ == "__main__":
    main()
