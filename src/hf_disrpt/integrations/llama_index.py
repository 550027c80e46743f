"""A node parser for LlamaIndex. It needs the package llama-index-core."""

from collections.abc import Callable, Sequence

from llama_index.core.bridge.pydantic import Field
from llama_index.core.node_parser import NodeParser
from llama_index.core.node_parser.node_utils import build_nodes_from_splits
from llama_index.core.schema import BaseNode, Document, TextNode
from llama_index.core.utils import get_tqdm_iterable

from ..uses.chunks import MAX_WORDS
from .splitting import chunker_of, chunks_of, heading_path


class DiscourseNodeParser(NodeParser):
    """Splits documents as `Document.chunks` does, and adds "headings" to the nodes' metadata.

    Args:
        chunk_size: The limit on a node's text, in words, or in the tokens of `tokenizer`.
        chunk_overlap: How much a node may repeat from the one before it.
        tokenizer: A function from a text to its tokens.
        parser: What `hf_disrpt.load` returns. The default model is loaded on first use.
        markdown: Read the texts as Markdown, so that code is not taken for prose.
    """

    chunk_size: int = Field(default=MAX_WORDS, gt=0)
    chunk_overlap: int = Field(default=0, ge=0)
    tokenizer: Callable | None = Field(default=None, exclude=True)
    parser: Callable | None = Field(default=None, exclude=True)
    markdown: bool = False

    @classmethod
    def class_name(cls) -> str:
        return "DiscourseNodeParser"

    def _parse_nodes(
        self, nodes: Sequence[BaseNode], show_progress: bool = False, **_: object
    ) -> list[BaseNode]:
        chunker = chunker_of(self.chunk_size, self.chunk_overlap, self.tokenizer)
        found = chunks_of((n.get_content() for n in nodes), chunker, self.parser, self.markdown)
        parts: list[BaseNode] = []
        for node, chunks in zip(
            get_tqdm_iterable(nodes, show_progress, "Parsing"), found, strict=True
        ):
            built = build_nodes_from_splits([c.text for c in chunks], node, id_func=self.id_func)
            for part, chunk in zip(built, chunks, strict=True):
                part.start_char_idx, part.end_char_idx = chunk.start_char, chunk.end_char
                if self.include_metadata:
                    part.metadata["headings"] = heading_path(chunk)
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
