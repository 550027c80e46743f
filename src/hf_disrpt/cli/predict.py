"""`predict`, for one of DISRPT's files or a folder of them."""

import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

from ..core.document import Document
from ..core.tasks import CONNECTIVES, RELATIONS, SEGMENTATION, TASKS, WORD_TASKS
from ..corpora.registry import SPLITS, corpus_of, find_corpus, masking_notice, split_of
from ..formats.disrpt.rels import read_rels, texts_beside
from ..formats.disrpt.tokens import labelled_tasks, read_tokens
from ..formats.folders import walk
from ..formats.kinds import WRITERS, format_of
from ..inference.folders import resolve
from ..inference.loading import load_parser
from ..inference.options import ModelOptions
from ..inference.parser import Parser
from ..storage.files import Record, write_text
from ..storage.progress import progress
from .options import add_encoding_option, add_model_options, gathered
from .outputs import OutputFolder, check_output
from .printing import Errors

Loader = Callable[[str | None], Parser]

_KINDS = ("tok", "conllu", "rels")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="a file, or a folder of corpora")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a file, or for a folder another folder"
    )
    parser.add_argument(
        "--task",
        choices=TASKS,
        help="default: the task of the file's corpus; in a folder, other tasks' files are left out",
    )
    parser.add_argument(
        "--split",
        dest="splits",
        choices=SPLITS,
        action="append",
        help="which files of a folder; may be repeated (default: all but those of train)",
    )
    add_encoding_option(parser)
    add_model_options(parser)


def run(options: Namespace) -> int:
    """Write a .tok, .conllu or .rels file, or a folder of them, again with predicted labels."""
    load = partial(load_parser, gathered(ModelOptions, options))
    if options.input.is_dir():
        return _predict_folder(load, options)
    if options.splits:
        raise ValueError(f"--split chooses among a folder's files, and {options.input} is a file.")
    check_output(options.output, [options.input])
    predict_file(load, options.input, options.output, **_settings(options))
    return 0


def _settings(job: Namespace) -> Record:
    return {"corpus": job.corpus, "task": job.task, "encoding": job.encoding}


def _predict_folder(load: Loader, job: Namespace) -> int:
    """The output mirrors the input. A bad file is reported, and the others are predicted."""
    if job.output.is_file() or job.output.resolve() == job.input.resolve():
        raise ValueError(f"{job.output} cannot take the files of {job.input}. Name another folder.")
    errors = Errors()
    files = _files(job, errors)
    if not (chosen := [file for file in files if _is_chosen(file, job)]):
        splits = " or ".join(job.splits or ("dev", "test"))
        task = f" for {job.task}" if job.task else ""
        raise ValueError(f"{job.input} has no {splits} files{task}. Choose others with --split.")
    output, targets = OutputFolder(job.output, files), dict[Path, Path]()
    by_model: dict[Path, list[Path]] = {}  # a run that was trained by groups has several
    for file in chosen:
        with errors.of(file):
            targets[file] = output.file(file.relative_to(job.input), file)
            model = resolve(job.model, job.corpus or corpus_of(file)).path
            by_model.setdefault(model, []).append(file)

    def predict_group(group: list[Path]) -> Iterator[Path]:
        model = load(job.corpus or corpus_of(group[0]))
        for file in progress(group, "files"):
            with errors.of(file, OSError):
                check_output(targets[file], [file])
                predict_file(lambda _: model, file, targets[file], **_settings(job))
                yield file

    written = {file for group in by_model.values() for file in predict_group(group)}
    for target in (targets[file] for file in targets if file not in written):
        if target.is_file():
            warnings.warn(f"{target} is kept as it was before this run.", stacklevel=2)
    unchosen = len(files) - len(chosen)
    rest = f" Left out {unchosen} of other splits or tasks." if unchosen else ""
    print(f"Wrote {len(written)} files to {job.output}.{rest}")
    return errors.status()


def _files(job: Namespace, errors: Errors) -> list[Path]:
    found = list(walk(job.input, errors.report, skip=[job.output.resolve()]))
    for link in filter(Path.is_dir, found):
        warnings.warn(f"{link} is left out, being a link to a folder.", stacklevel=3)
    if not (files := [path for path in found if format_of(path) in _KINDS]):
        raise ValueError(f"{job.input} has no .tok, .conllu or .rels files. For text, use parse.")
    return files


def _is_chosen(path: Path, job: Namespace) -> bool:
    if split_of(path) not in (job.splits or ("dev", "test", "")):
        return False
    if job.task is None:
        return True
    if job.task == RELATIONS or format_of(path) == "rels":
        return (job.task == RELATIONS) == (format_of(path) == "rels")
    if known := find_corpus(corpus_of(path)):
        return job.task in known.tasks
    try:
        with warnings.catch_warnings(action="ignore"):
            return job.task in (labelled_tasks(read_tokens(path, job.encoding)) or WORD_TASKS)
    except (ValueError, OSError):  # which predicting it will report
        return True


def predict_file(
    load: Loader,
    path: Path,
    output: Path,
    *,
    corpus: str | None = None,
    task: str | None = None,
    encoding: str = "utf-8",
) -> None:
    """`load` gives a corpus's pipeline. The file is read first, so that mistakes fail fast."""
    kind = format_of(path)
    if kind not in _KINDS:
        raise ValueError(
            f"{path}: predict takes .tok, .conllu and .rels files. For text, use parse."
        )
    if task is not None and (task == RELATIONS) != (kind == "rels"):
        raise ValueError(f"{path}: a .{kind} file cannot hold labels for {task}.")
    if format_of(output) in WRITERS.keys() - {kind, "text"}:
        raise ValueError(f"{output}: predict writes the format that it reads, which is .{kind}.")
    if kind == "rels":
        documents = read_rels(path, texts_beside(path, encoding), encoding)
    else:
        documents = read_tokens(path, encoding)
    if not documents:
        raise ValueError(f"{path} is empty.")
    task = RELATIONS if kind == "rels" else task or _word_task(path, corpus, documents)
    if notice := masking_notice(documents, path, "It gets default labels."):
        warnings.warn(notice, stacklevel=2)
    if kind != "rels" and (others := labelled_tasks(documents) - {task}):
        warnings.warn(
            f"{path}: its labels for {others.pop()} are copied, not predicted.", stacklevel=2
        )
    model = load(corpus or corpus_of(path))
    readable = [bool(document.words) and not document.masked for document in documents]
    found = model.predict_layer(compress(documents, readable), task, corpus)
    labels = model.relation_labels(corpus or documents[0].corpus) if kind == "rels" else []
    predicted = [
        next(found) if is_read else _with_default_labels(document, task, labels)
        for document, is_read in zip(progress(documents, "documents"), readable, strict=True)
    ]
    write_text(WRITERS[kind](predicted), output, encoding)


def _word_task(path: Path, corpus: str | None, documents: Sequence[Document]) -> str:
    known = find_corpus(corpus) or find_corpus(corpus_of(path))
    tasks = labelled_tasks(documents)
    if known:
        tasks = (tasks or set(WORD_TASKS)) & set(known.tasks)
    if len(tasks) != 1:
        raise ValueError(
            f"{path}: its corpus and its labels do not show one task. "
            "Add --task segmentation or --task connectives."
        )
    return tasks.pop()


def _with_default_labels(document: Document, task: str, labels: Sequence[str]) -> Document:
    if task == SEGMENTATION:
        whole = [(0, len(document.text))] if document.words else []
        return replace(document, edus=[document.span(*s) for s in document.sentences or whole])
    if task == CONNECTIVES:
        return replace(document, connectives=[])
    label = "elaboration" if "elaboration" in labels else labels[0]
    return replace(document, relations=[replace(r, label=label) for r in document.relations])
