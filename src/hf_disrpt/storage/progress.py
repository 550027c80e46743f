"""Progress bars, where a person is there to see them."""

import sys
from collections.abc import Iterable

from tqdm.auto import tqdm


def progress(items: Iterable[object] | None, unit: str, total: int | None = None) -> tqdm:
    """A bar after two seconds, on a terminal or in a notebook, under Hugging Face's switch."""
    from huggingface_hub.utils import are_progress_bars_disabled

    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    hidden = are_progress_bars_disabled() or not is_watched
    return tqdm(items, total=total, unit=f" {unit}", delay=2, leave=False, disable=hidden)
