from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm.auto import tqdm
from transformers.utils import logging

T = TypeVar("T")


def progress(items: Iterable[T], unit: str, hidden: bool = False) -> Iterator[T]:
    """A bar on standard error once the work has taken two seconds, under transformers' switch."""
    hidden = hidden or not logging.is_progress_bar_enabled()
    yield from tqdm(items, unit=f" {unit}", delay=2, leave=False, disable=hidden)
