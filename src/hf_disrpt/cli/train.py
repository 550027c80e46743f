"""`train`, which hands over to `training/` and imports it only then."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import add_encoding_option


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s RECIPE [key=value ...]\n"
        "       %(prog)s --from MODEL --data DIR -o OUT [key=value ...]"
    )
    parser.add_argument(
        "words",
        nargs="*",
        metavar="RECIPE, key=value",
        help="a YAML file, and settings that override its own or the defaults",
    )
    parser.add_argument(
        "--from",
        dest="start",
        metavar="MODEL",
        help="the model to tune: a bundled name, a folder or a Hub id",
    )
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="a folder of .rs3, .rs4, .conllu, .tok or .rels files; for a recipe, of its corpora",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="the model's folder, or a recipe's run's"
    )
    add_encoding_option(parser)


def run(options: Namespace) -> None:
    """Train any system from its recipe, or tune a model on your own annotated files."""
    words, data, output = options.words, options.data, options.output
    if words and (Path(words[0]).is_file() or "=" not in words[0]):
        recipe = Path(words[0])
        recipe.stat()  # before the seconds that importing torch takes
        flags = {"pretrained": options.start, "data": data, "output_dir": output}
        given = [f"{key}={json.dumps(str(v), ensure_ascii=False)}" for key, v in flags.items() if v]
        from ..training.systems import run_recipe

        run_recipe(recipe, [*words[1:], *given])
    elif options.start and data and output:
        from ..training.tuning import tune

        tune(options.start, data, output, words, options.encoding)
    else:
        raise ValueError("Give a recipe, or all of --from MODEL, --data DIR and -o OUT.")
