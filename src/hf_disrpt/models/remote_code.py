"""What a saved folder needs for `trust_remote_code=True`: a file that imports this package."""

from typing import Any

SHIM_NAME = "modeling_disrpt"
# Without the `try`, transformers would tell people to install whatever has our name on PyPI.
SHIM = '''"""Lets `trust_remote_code=True` find this model's classes."""

try:
    from hf_disrpt import {names}
except ModuleNotFoundError as error:
    raise ImportError("This model needs hf-disrpt. Install it from a clone of it.") from error
'''


class NoCopiedCode:
    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Do nothing: it would copy our modules into a saved folder, where they cannot run."""
