"""A reader and a node parser for LlamaIndex. They need the package llama-index-core."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import dill
from llama_index.core.bridge.pydantic import ConfigDict, Field
from llama_index.core.node_parser import NodeParser
from llama_index.core.node_parser.node_utils import build_nodes_from_splits
from llama_index.core.readers.base import BaseReader
from llama_index.core.schema import BaseNode, Document, TextNode
from llama_index.core.utils import get_tqdm_iterable

from .. import __version__
from ..storage.files import PathLike, Record
from ..uses.chunks import MAX_WORDS
from .splitting import chunker_of, chunks_of, document_of, files_in, metadata_of

_PROBE = "Tokenizers differ on 12345 unusualities, naïve or 不常见."


class _Loaded(Document):
    loaded: Any = Field(default=None, exclude=True, repr=False)


class DiscourseReader(BaseReader):
    """Reads a file or a folder as `hf_disrpt.read` does, so that its headings and pages last."""

    def lazy_load_data(
        self, file: PathLike, extra_info: Record | None = None, encoding: str = "utf-8"
    ) -> Iterator[Document]:
        for own in files_in(file, encoding):
            metadata = {"file_path": own.id, **(extra_info or {})}
            fields: Record = {"text": own.text, "metadata": metadata}
            yield _Loaded(**fields, loaded=own)


class DiscourseNodeParser(NodeParser):
    """Splits as `Document.chunks` does, and adds "headings" and any "pages" to the metadata.

    Args:
        chunk_size: The limit on a node's text, in words, or in the tokens of `tokenizer`.
        chunk_overlap: How much a node may repeat from the one before it.
        tokenizer: A function from a text to its tokens.
        parser: What `hf_disrpt.load` returns. The default model is loaded on first use.
        markdown: Read all texts as Markdown, and not only those whose file is named so.
    """

    model_config = ConfigDict(extra="forbid")  # or `model="open"` would quietly run the default

    chunk_size: int = Field(default=MAX_WORDS, gt=0)
    chunk_overlap: int = Field(default=0, ge=0)
    tokenizer: Callable | None = Field(default=None, exclude=True)
    parser: Callable | None = Field(default=None, exclude=True)
    markdown: bool = False

    @classmethod
    def class_name(cls) -> str:
        return "DiscourseNodeParser"

    def to_dict(self, **options: Any) -> Record:
        """The ingestion cache tells two node parsers apart by this."""
        model = getattr(self.parser, "model_name", None), __version__
        hint = getattr(self.parser, "_preprocess_params", None)
        tokens = self.tokenizer and self.tokenizer(_PROBE)
        return super().to_dict(**options) | {"made_with": str((model, hint, tokens))}

    @classmethod
    def from_dict(cls, data: Record, **given: Any) -> Self:
        """Functions are not stored, so a `parser`, `tokenizer` or `id_func` must be given again."""
        fields = {name: data[name] for name in data.keys() - {"made_with", "id_func"}}
        return super().from_dict(fields, **given)

    # The base class leaves out what `pickle` cannot take, so workers would count words instead.
    def __getstate__(self) -> Record:
        return {"fields": dill.dumps(self.__dict__, recurse=True)}

    def __setstate__(self, state: Record) -> None:
        type(self).__init__(self, **dill.loads(state["fields"]))

    def _parse_nodes(
        self, nodes: Sequence[BaseNode], show_progress: bool = False, **_: object
    ) -> list[BaseNode]:
        chunker = chunker_of(self.chunk_size, self.chunk_overlap, self.tokenizer)
        ours = (
            document_of(n.get_content(), n.metadata, getattr(n, "loaded", None), self.markdown)
            for n in nodes
        )
        found = chunks_of(ours, chunker, self.parser)
        shown, parts = get_tqdm_iterable(nodes, show_progress, "Parsing"), list[BaseNode]()
        for node, chunks in zip(shown, found, strict=True):
            built = build_nodes_from_splits([c.text for c in chunks], node, id_func=self.id_func)
            for part, chunk in zip(built, chunks, strict=True):
                part.start_char_idx, part.end_char_idx = chunk.start_char, chunk.end_char
                if self.include_metadata:
                    part.metadata |= metadata_of(chunk) | node.metadata
                    unsaid = [] if part.metadata["headings"] else ["headings"]
                    part.excluded_embed_metadata_keys += ["pages", *unsaid]
                    part.excluded_llm_metadata_keys += unsaid
            parts += built
        return parts

    def _postprocess_parsed_nodes(
        self, nodes: list[BaseNode], parent_doc_map: dict[str, Document]
    ) -> list[BaseNode]:
        """The base class searches for each node's text, and can find an earlier copy of it."""
        known = [(n, n.start_char_idx, n.end_char_idx) for n in nodes if isinstance(n, TextNode)]
        nodes = super()._postprocess_parsed_nodes(nodes, parent_doc_map)
        for node, start, end in known:
            node.start_char_idx, node.end_char_idx = start, end
        return nodes
