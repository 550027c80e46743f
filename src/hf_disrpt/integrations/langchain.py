"""A text splitter for LangChain. It needs the package langchain-text-splitters."""

from collections.abc import Callable
from copy import deepcopy

from langchain_core.documents import Document
from langchain_text_splitters import TextSplitter

from ..storage.files import Record
from ..uses.chunks import MAX_WORDS
from .splitting import Parser, chunker_of, chunks_of, heading_path


class DiscourseTextSplitter(TextSplitter):
    """Splits texts as `Document.chunks` does, and adds "headings" to their metadata.

    Args:
        chunk_size: The limit, in words, or in whatever `length_function` counts.
        chunk_overlap: How much a chunk may repeat from the one before it.
        length_function: Measures a text. `from_huggingface_tokenizer` passes one.
        parser: What `hf_disrpt.load` returns. The default model is loaded on first use.
        markdown: Read the texts as Markdown, so that code is not taken for prose.
        add_start_index: Add each chunk's offset to its metadata, as "start_index".
    """

    def __init__(
        self,
        chunk_size: int = MAX_WORDS,
        chunk_overlap: int = 0,
        length_function: Callable[[str], int] | None = None,
        *,
        parser: Parser | None = None,
        markdown: bool = False,
        add_start_index: bool = False,
    ) -> None:
        super().__init__(chunk_size, chunk_overlap, add_start_index=add_start_index)
        self._chunker = chunker_of(chunk_size, chunk_overlap, length_function)
        self._parser, self._markdown = parser, markdown

    def split_text(self, text: str) -> list[str]:
        return [document.page_content for document in self.create_documents([text])]

    def create_documents(
        self, texts: list[str], metadatas: list[Record] | None = None
    ) -> list[Document]:
        documents, found = [], chunks_of(texts, self._chunker, self._parser, self._markdown)
        for chunks, given in zip(found, metadatas or [{}] * len(texts), strict=True):
            for chunk in chunks:
                start = {"start_index": chunk.start_char} if self._add_start_index else {}
                metadata = {**deepcopy(given), "headings": heading_path(chunk), **start}
                documents.append(Document(chunk.text, metadata=metadata))
        return documents
