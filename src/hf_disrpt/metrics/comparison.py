"""`compare`: two systems' predictions for the same gold, file by file and in the mean."""

import warnings
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace
from pathlib import Path

from ..core.tasks import RELATIONS
from ..corpora.registry import corpus_of, split_of
from .counts import Options, Scores, main_measure
from .scoring import score_sources
from .significance import FEWEST_DOCUMENTS, Ratio, Sample, paired_test


def compare(
    gold: Path, a: Path, b: Path, task: str | None, options: Options, *, seed: int = 0
) -> Scores:
    """The result of `paired_test`. For folders, that of the mean of all files.

    Folders also give `files` and `means`, as `score` does, and whole parses `measures`.
    """
    first, second = _score_both(gold, (a, b), task, replace(options, by_document=True))
    if "files" in first:
        result = _compare_folders(first, second, (a, b), seed)
        entries = result["files"]
    else:
        result = _compare_file(gold, first, second, seed)
        entries = {str(gold): result}
    if few := [name for name, entry in entries.items() if entry["documents"] < FEWEST_DOCUMENTS]:
        message = f"With fewer than {FEWEST_DOCUMENTS} documents, no p-value can be below 0.05"
        warnings.warn(f"{message}: {_some(few)}.", stacklevel=2)
    return result


def _score_both(
    gold: Path, systems: tuple[Path, Path], task: str | None, options: Options
) -> list[Scores]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        both = [score_sources(gold, system, task, options) for system in systems]
        if both[0].get("classes") != both[1].get("classes"):
            message = "Only one system has GUM's classes, so both are scored on DISRPT's labels."
            warnings.warn(message, stacklevel=3)
            options = replace(options, gum_classes=False)
            both = [score_sources(gold, system, task, options) for system in systems]
        files = [scores.get("files", {str(gold): scores}) for scores in both]
        if uneven := _mapped_for_one(*files):
            message = "Only one system has the 17 labels, so the other's are mapped to them too"
            warnings.warn(f"{message}: {_some(uneven)}.", stacklevel=3)
            for own, system in zip(files, systems, strict=True):
                with warnings.catch_warnings(action="ignore"):  # of files that stay as they are
                    mapped = score_sources(
                        gold, system, task, replace(options, unified_labels=True)
                    )
                for name in uneven:
                    own[name].update(mapped.get("files", {name: mapped})[name])
    for message in dict.fromkeys(str(warning.message) for warning in caught):  # gold's come twice
        warnings.warn(message, stacklevel=3)
    return both


def _mapped_for_one(ours: Scores, theirs: Scores) -> list[str]:
    shared = (name for name in ours if name in theirs)
    return [n for n in shared if ours[n].get("unified_labels") != theirs[n].get("unified_labels")]


def _compare_file(path: Path, first: Scores, second: Scores, seed: int) -> Scores:
    def test(measure: str) -> Scores:
        return paired_test([_sample(path, first, second, measure)], seed=seed)

    main = main_measure(first["task"])
    result = {"task": first["task"], "measure": main}
    result |= {key: first[key] for key in ("classes", "published") if key in first}
    if not isinstance(first["correct_count"], dict):
        return {**test(main), **result}
    measures = {measure: test(measure) for measure in first["correct_count"]}
    return {**measures[main], **result, "measures": measures}


def _compare_folders(
    first: Scores, second: Scores, systems: tuple[Path, Path], seed: int
) -> Scores:
    ours, theirs = first["files"], second["files"]
    if not (shared := [name for name in ours if name in theirs]):
        raise ValueError(f"{systems[0]} and {systems[1]} have no predictions for the same file.")
    for system, own in zip(systems, (ours, theirs), strict=True):
        if alone := [name for name in own if name not in shared]:
            warnings.warn(
                f"Not compared, being only in {system}: {', '.join(alone)}.", stacklevel=3
            )
    files = {name: _compare_file(Path(name), ours[name], theirs[name], seed) for name in shared}

    def mean_of(names: Iterable[str]) -> Scores:
        samples = [_sample(Path(n), ours[n], theirs[n], files[n]["measure"]) for n in names]
        return paired_test(samples, seed=seed)

    means = [
        {**{key: group[key] for key in ("task", "split", "format")}, "files": names}
        | mean_of(names)
        for group in first["means"]
        if (names := [name for name in group["files"] if name in files])
    ]
    return {**mean_of(shared), "files": files, "means": means}


def _sample(path: Path, first: Scores, second: Scores, measure: str) -> Sample:
    ours, theirs = _ratios(first, measure), _ratios(second, measure)
    # Scoring has warned of any documents that a system lacks.
    if not (documents := {key: (ours[key], theirs[key]) for key in ours if key in theirs}):
        raise ValueError(f"{path}: the two systems have no predictions for the same document.")
    return Sample(_source(path), documents)


def _ratios(scores: Scores, measure: str) -> dict[Hashable, Ratio]:
    ratios, seen = dict[Hashable, Ratio](), Counter[object]()
    for entry in scores["by_document"]:
        correct = entry["correct_count"]
        if scores["task"] == RELATIONS:
            items = 2 * entry["labels_gold_count"]
        else:
            items = entry["gold_count"] + entry["pred_count"]
        seen[entry["id"]] += 1  # two documents may have one name
        # A whole parse may lack some, so there they are known by their place in gold.
        key = entry.get("index", (entry["id"], seen[entry["id"]]))
        ratios[key] = 2 * (correct[measure] if isinstance(correct, dict) else correct), items
    return ratios


def _source(path: Path) -> Hashable:
    """A split's three files hold the same texts, and so do eng.erst.gum and eng.pdtb.gum."""
    if (corpus := corpus_of(path)) and split_of(path):
        language, _, name = corpus.split(".")
        return language, name, split_of(path)
    return path.parent, path.stem.lower()


def _some(names: list[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
