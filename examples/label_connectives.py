"""Have a model find the connectives in the train text of corpora that label none.

python examples/label_connectives.py base runs/model-labelled deu.rst.pcc eus.rst.ert --data disrpt

The folder is a corpus that a recipe can name. Its labels are a model's, not annotators'.
"""

import argparse
from pathlib import Path

import hf_disrpt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("output", type=Path)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--data")
    parser.add_argument("--dtype")
    options = parser.parse_args()

    texts = [
        hf_disrpt.Document(document.text, document.id, document.words, document.sentences)
        for corpus in options.corpora
        for document in hf_disrpt.read_corpus(corpus, "train", data=options.data)
        if not document.masked
    ]
    detect = hf_disrpt.pipeline("connective-detection", options.model, dtype=options.dtype)
    hf_disrpt.write(detect(texts), options.output / f"{options.output.name}_train.conllu")


if __name__ == "__main__":
    main()
