"""Running any recipe, by the system that it names."""

from collections.abc import Sequence
from pathlib import Path

from ..models.parser.modeling import EncoderForDiscourseParsing
from ..models.relations.encoder import EncoderForRelationClassification
from ..models.relations.generative import GenerativeRelationClassifier
from ..models.tagging.encoder import EncoderForDiscourseTagging
from ..models.tagging.fused import FusedEncoderCRFForConnectives
from ..models.tagging.mt5 import MT5ForDiscourseSegmentation
from .new_models import class_of_trained
from .recipes import read_config, read_recipe, settings_of
from .runs import run_jobs

SYSTEMS = {
    "parser": EncoderForDiscourseParsing,
    "segmenter": MT5ForDiscourseSegmentation,
    "connectives": FusedEncoderCRFForConnectives,
    "tagger": EncoderForDiscourseTagging,
    "classifier": EncoderForRelationClassification,
    "generative": GenerativeRelationClassifier,
}


def run_recipe(path: Path, overrides: Sequence[str] = ()) -> None:
    settings = settings_of(read_config(path), overrides)
    system, names = settings.get("system"), [*SYSTEMS, "recl"]
    if system == "recl":
        from . import recl  # only this needs TRL

        recl.print_report(recl.read_run(path, overrides))
        return
    jobs = read_recipe(path, overrides)
    if system is None and (start := jobs[0].recipe.pretrained):
        run_jobs(class_of_trained(start), jobs)
    elif system in names:
        run_jobs(SYSTEMS[system], jobs)
    else:
        found = "" if system is None else f", not {system!r}"
        raise ValueError(f"{path} needs a `system`: one of {', '.join(names)}{found}.")
