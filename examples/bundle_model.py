"""Store a trained model compactly, as the bundled ones are. `--model FOLDER` loads the result.

python examples/bundle_model.py runs/parser-base-trees/final src/hf_disrpt/pretrained/base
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

    loaded = hf_disrpt.pipeline(model=options.model, device="cpu")
    save_bundle(loaded.model, loaded.processor, options.output)


if __name__ == "__main__":
    main()
