"""Push models, the dataset and the metrics to the Hugging Face Hub."""

from argparse import ArgumentParser, Namespace
from typing import Any

from ..corpora.sources import find_sources
from ..formats.lines import printable
from .export import add_models_argument
from .options import add_source_options

_PARTS = ("models", "dataset", "metrics")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("namespace", metavar="NAMESPACE", help="your Hub account or organisation")
    add_models_argument(parser)
    parser.add_argument(
        "--only",
        choices=_PARTS,
        action="append",
        help="may be repeated (default: all three, or only the models if you name any)",
    )
    parser.add_argument("--dry-run", action="store_true", help="list the plan, and send nothing")
    parser.add_argument("--private", action="store_true", help="make new repositories private")
    add_source_options(parser)
    parser.add_argument(
        "--any-licence",
        action="store_true",
        help="also upload corpora whose stated licence does not allow it, if you have permission",
    )


def run(options: Namespace) -> None:
    from ..hub import publish
    from ..hub.rationales import is_rationale_file

    models = [*options.models, *options.model]
    parts = options.only or (["models"] if models else _PARTS)
    if models and "models" not in parts:
        raise ValueError("Models were named, but --only leaves them out.")
    files = list(filter(is_rationale_file, models))
    folders = [model for model in models if model not in files]
    has_models = "models" in parts and (folders or not files)
    uploads = publish.model_uploads(options.namespace, folders) if has_models else []
    for file in files:
        upload, left_out = publish.rationale_upload(
            options.namespace, file, any_licence=options.any_licence
        )
        uploads.append(upload)
        for corpus, reason in left_out.items():
            print(printable(f"left out the rationales of {corpus}: {reason}"))
    if "dataset" in parts or (options.corpus and not options.only):
        uploads.append(_dataset(options))
    if "metrics" in parts:
        uploads += publish.metric_uploads(options.namespace)
    for upload in uploads:
        if not options.dry_run:
            publish.push(upload, private=options.private)
        done = "would publish" if options.dry_run else "published"
        print(
            printable(f"{done} {upload.repo_type} {upload.repo_id}: {upload.contents}"), flush=True
        )


def _dataset(options: Namespace) -> Any:
    from ..hub.publish import dataset_upload, why_not_shared

    shared = []
    for source in find_sources(options.corpus, options.edition, options.data, options.revision):
        if not options.any_licence and (reason := why_not_shared(source)):
            print(printable(f"left out {source.name}: {reason}"))
        else:
            shared.append(source)
    if not shared:
        raise ValueError("No corpus is left to publish. See --any-licence and --only.")
    return dataset_upload(options.namespace, shared)
