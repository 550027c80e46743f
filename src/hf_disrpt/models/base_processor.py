"""What the processors of every family share."""

import inspect
from typing import Any

from transformers import ProcessorMixin

from .remote_code import SHIM_NAME, NoCopiedCode


class DiscourseProcessor(NoCopiedCode, ProcessorMixin):
    tokenizer: Any

    @property
    def tokenizers(self) -> list[Any]:
        """One for each encoder."""
        return [self.tokenizer]

    @classmethod
    def setting_names(cls) -> list[str]:
        parameters = inspect.signature(cls).parameters.values()
        return [p.name for p in parameters if p.default is not p.empty and p.name != "others"]

    def settings(self) -> dict[str, Any]:
        """The arguments of `from_backbones` that give this processor."""
        return {name: getattr(self, name) for name in self.setting_names()}

    @staticmethod
    def check_tensors(return_tensors: str) -> None:
        if return_tensors != "pt":
            raise ValueError(f'return_tensors can only be "pt", not {return_tensors!r}.')

    def to_dict(self) -> dict[str, Any]:
        auto_map = {"AutoProcessor": f"{SHIM_NAME}.{type(self).__name__}"}
        return {**super().to_dict(), "auto_map": auto_map}
