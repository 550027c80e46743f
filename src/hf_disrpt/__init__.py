"""Discourse units, connectives and relations in many languages.

Example:
    >>> import hf_disrpt
    >>> parse = hf_disrpt.pipeline()
    >>> [edu.text for edu in parse("We stayed home because it rained.").edus]
    ['We stayed home', 'because it rained.']
"""

from importlib import import_module as _import_module
from importlib.metadata import version as _version

import lazy_loader as _lazy_loader
from wrapt import when_imported as _when_imported

from .storage.extras import has as _has

# The public names are listed in `__init__.pyi`. Many need torch, datasets or numpy, which are slow
# to load, so each is imported on first use.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
__version__ = _version("hf-disrpt")


@_when_imported("transformers")
def _register(_: object) -> None:
    if _has("torch"):
        _import_module(".pipelines", __name__)
