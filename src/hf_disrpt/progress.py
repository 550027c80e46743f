from typing import Any

from tqdm.auto import tqdm
from transformers.utils import logging


def progress(items: Any, unit: str, total: int | None = None) -> tqdm:
    """A bar on standard error once the work has taken two seconds, under transformers' switch."""
    hidden = not logging.is_progress_bar_enabled()
    return tqdm(items, total=total, unit=f" {unit}", delay=2, leave=False, disable=hidden)
