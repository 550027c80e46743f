"""How many of gold's relations the chunks of GUM's documents sever, parsed from their text alone.

python benchmarks/chunks.py --data DIR --model mini
"""

import argparse
import warnings
from bisect import bisect_right
from itertools import pairwise

import numpy as np
from langchain_text_splitters import RecursiveCharacterTextSplitter
from tables import print_table

import hf_disrpt
from hf_disrpt.uses.lengths import count_words, counted_words

LIMIT = 100


def words_of(document, start=0, end=None):
    """Where each word between white space starts."""
    return [a for a, _ in counted_words(document.text, start, end or len(document.text))]


def checked_chunks(document):
    chunks = document.chunks(max_words=LIMIT)
    assert all(len(chunk.text.split()) <= LIMIT for chunk in chunks)
    assert all(a.end_char <= b.start_char for a, b in pairwise(chunks))
    assert [word for chunk in chunks for word in chunk.text.split()] == document.text.split()
    return [chunk.start_char for chunk in chunks]


def packed_sentences(document):
    """As many of gold's sentences as fit. A longer one is cut at the limit."""
    starts, size = [], LIMIT
    for sentence in document.sentences:
        words = words_of(document, *sentence)
        for piece in (words[n : n + LIMIT] for n in range(0, len(words), LIMIT)):
            if size + len(piece) > LIMIT:
                starts, size = [*starts, piece[0]], 0
            size += len(piece)
    return starts


def recursive_splitter(document):
    splitter = RecursiveCharacterTextSplitter(
        chunk_size=LIMIT, chunk_overlap=0, length_function=count_words
    )
    starts, end = [], 0
    for piece in splitter.split_text(document.text):
        starts.append(document.text.index(piece, end))
        end = starts[-1] + len(piece)
    return starts


def severed(document, starts):
    """The links whose units no one chunk holds, and those of them that one could have held."""
    lengths = []
    for link in document.relations:
        first, last = sorted([link.source[0], link.target[0]], key=lambda span: span.start_char)
        if bisect_right(starts, first.start_char) != bisect_right(starts, last.end_char - 1):
            lengths.append(len(document.text[first.start_char : last.end_char].split()))
    return len(lengths), sum(length <= LIMIT for length in lengths)


def chunk_table(gold, parsed):
    methods = {
        "whole sentences": map(packed_sentences, gold),
        "LangChain's recursive splitter": map(recursive_splitter, gold),
        "`chunk`": map(checked_chunks, parsed),
        "`chunk` on gold trees": map(checked_chunks, gold),
    }
    counts = {
        name: np.sum([(*severed(d, s), len(s)) for d, s in zip(gold, cuts, strict=True)], axis=0)
        for name, cuts in methods.items()
    }
    baseline = counts["whole sentences"]
    rows = [[name, *(count / baseline)] for name, count in counts.items()]
    title = "Chunks, relative to whole sentences ({} links severed, {} short ones, {} chunks)"
    print_table(title.format(*baseline), ["method", "links", "short links", "chunks"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data")
    parser.add_argument("--model", default="mini")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # the treebanks' defects are listed in the manual
    gold = hf_disrpt.read_corpus("eng.erst.gum", options.split, data=options.data, kind="tree")
    parsed = hf_disrpt.load(options.model)([document.text for document in gold])
    chunk_table(gold, parsed)


if __name__ == "__main__":
    main()
