"""Store a trained model compactly, as the bundled ones are. `--model FOLDER` loads the result.

python examples/bundle_model.py runs/dutch/final dutch

A self-contained bundle holds its encoder and tokenizer too. A parser that was tuned from `mini`
gets one without the option.
"""

import argparse
from pathlib import Path

import hf_disrpt
from hf_disrpt.hub.bundling import save_bundle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--self-contained", action="store_true", help="pack the encoder as well")
    options = parser.parse_args()

    loaded = hf_disrpt.pipeline(model=options.model, device="cpu")
    save_bundle(
        loaded.model, loaded.processor, options.output, self_contained=options.self_contained
    )


if __name__ == "__main__":
    main()
