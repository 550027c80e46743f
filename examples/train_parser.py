"""Train a parser from a recipe. Run it again to resume from the last checkpoint.

python examples/train_parser.py examples/recipes/parser-small.yaml data=disrpt bf16=true
"""

import argparse
from pathlib import Path

from transformers.trainer_utils import get_last_checkpoint
from yaml import YAMLError

from hf_disrpt.training.recipes import build_trainer, read_recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    options = parser.parse_args()

    try:
        recipe, args = read_recipe(options.recipe, options.overrides)
        trainer = build_trainer(recipe, args)
    except (ValueError, OSError, YAMLError) as error:
        parser.error(str(error))
    output = Path(args.output_dir)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(output) if output.is_dir() else None)
    trainer.save_model(str(output / "final"))


if __name__ == "__main__":
    main()
