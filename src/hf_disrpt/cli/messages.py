"""Warnings and errors, on standard error."""

import sys

from tqdm.auto import tqdm

from ..formats.view import printable


def tell(level: str, message: object) -> None:
    if isinstance(message, OSError) and message.strerror:
        message = ": ".join(filter(None, [str(message.filename or ""), f"{message.strerror}."]))
    tqdm.write(f"hf-disrpt: {level}: {printable(str(message))}", file=sys.stderr)


class Errors:
    """The bad records of a run that goes on without them."""

    count = 0

    def report(self, error: Exception) -> None:
        self.count += 1
        tell("error", error)

    def status(self) -> int:
        if self.count:
            tell("error", f"Left out {self.count} bad records or files. The rest is complete.")
        return int(self.count > 0)
