"""What to tell users about documents whose text is underscores."""

from collections.abc import Sequence

from ..document import Document
from .registry import find_corpus


def how_to_restore(name: str | None) -> str:
    corpus = find_corpus(name)
    source = f" It needs {corpus.restored_by}." if corpus and corpus.restored_by else ""
    return f"Restore the text with the process_underscore script of the DISRPT repository.{source}"


def masking_notice(documents: Sequence[Document], source: object, outcome: str = "") -> str | None:
    """A message that names the masked documents, if there are any."""
    masked = [document for document in documents if document.masked]
    if not masked:
        return None
    names = ", ".join(dict.fromkeys(str(document.id) for document in masked))
    which = "every document" if len(masked) == len(documents) > 1 else names
    sentences = [f"{source}: the text of {which} is masked with underscores.", outcome]
    return " ".join(filter(None, [*sentences, how_to_restore(masked[0].corpus)]))
