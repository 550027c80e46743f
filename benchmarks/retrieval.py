"""How much of the passages that answer a question is retrieved, by each way of chunking.

The folder has `questions.csv` and its texts, as in the data of Smith and Troynikov (2024). Every
method retrieves the same number of words, so that none gains by larger chunks.

pip install bm25s semchunk && python benchmarks/retrieval.py FOLDER
"""

import argparse
import csv
import functools
import json
import re
from pathlib import Path

import bm25s
import numpy as np
import semchunk
import torch
from langchain_text_splitters import RecursiveCharacterTextSplitter
from tables import print_table
from transformers import AutoModel, AutoTokenizer

import hf_disrpt
from hf_disrpt.uses.lengths import count_words

LIMITS, BUDGETS = (50, 100, 200), (200, 400)  # words in a chunk, and words retrieved
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


def ours(document, limit):
    return [(chunk.start_char, chunk.end_char) for chunk in document.chunks(limit)]


def by_semchunk(document, limit):
    return semchunk.chunk(document.text, limit, count_words, offsets=True)[1]


def by_langchain(document, limit):
    options = {"chunk_size": limit, "chunk_overlap": 0, "length_function": count_words}
    places = [(0, 0)]
    for piece in RecursiveCharacterTextSplitter(**options).split_text(document.text):
        start = document.text.index(piece, places[-1][1])
        places.append((start, start + len(piece)))
    return places[1:]


def bm25_scores(texts, questions):
    index, options = bm25s.BM25(), {"return_ids": False, "show_progress": False}
    index.index(bm25s.tokenize(texts, **options), show_progress=False)
    return np.array([index.get_scores(words) for words in bm25s.tokenize(questions, **options)])


def embedding_scorer():
    tokenizer, model = AutoTokenizer.from_pretrained(EMBEDDER), AutoModel.from_pretrained(EMBEDDER)

    @functools.cache
    @torch.inference_mode()
    def vector(text):
        states = model(**tokenizer(text, truncation=True, return_tensors="pt"))[0]
        return torch.nn.functional.normalize(states.mean(1))[0].numpy()

    return lambda texts, questions: np.inner([*map(vector, questions)], [*map(vector, texts)])


def recall(text, places, scores, answers, budget):
    """The share of the answers' characters among the best chunks. The last chunk is cut to fit."""
    is_retrieved = np.zeros(len(text), bool)
    for start, end in (places[index] for index in np.argsort(-scores, kind="stable")):
        if not (words := list(re.finditer(r"\S+", text[start:end]))[:budget]):
            break
        is_retrieved[start : start + words[-1].end()] = True
        budget -= len(words)
    return np.concatenate([is_retrieved[a["start_index"] : a["end_index"]] for a in answers]).mean()


def recalls(documents, rows, method, scorer):
    """For each question, the mean over the limits and budgets."""
    found = []
    for name, document in documents.items():
        own, text, results = [row for row in rows if row["corpus_id"] == name], document.text, []
        for places in (method(document, limit) for limit in LIMITS):
            scores = scorer([text[a:b] for a, b in places], [row["question"] for row in own])
            results += [
                [
                    recall(text, places, s, json.loads(r["references"]), budget)
                    for s, r in zip(scores, own, strict=True)
                ]
                for budget in BUDGETS
            ]
        found += list(100 * np.mean(results, axis=0))
    return np.array(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="mini")
    options = parser.parse_args()
    with (options.folder / "questions.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    parse, names = hf_disrpt.load(options.model), sorted({row["corpus_id"] for row in rows})
    documents = {name: parse(hf_disrpt.read(options.folder / f"{name}.md")[0]) for name in names}
    methods, table = {"`chunk`": ours, "semchunk": by_semchunk, "LangChain": by_langchain}, []
    for name, scorer in {"BM25": bm25_scores, "Embeddings": embedding_scorer()}.items():
        found = [recalls(documents, rows, method, scorer) for method in methods.values()]
        gains = np.random.default_rng(0).choice(found[0] - found[1], (2000, len(rows))).mean(1)
        low, high = np.percentile(gains, [2.5, 97.5])
        table.append([name, *map(np.mean, found), f"{low:.1f} to {high:.1f}"])
    header = ["retriever", *methods, "95% interval of the gain over semchunk"]
    print_table(f"Recall on {len(rows)} questions", header, table, ".1f")


if __name__ == "__main__":
    main()
