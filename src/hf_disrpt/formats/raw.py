"""Raw text to parse: a text file is one document, and JSON Lines are one a line."""

from ..document import Document
from ..words import check_text
from .files import BOM, FormatError, decode
from .json_lines import field_of, id_of, json_objects


def text_document(data: bytes, name: str) -> Document:
    text = decode(data, name).removeprefix(BOM)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise FormatError(name, line, "a NUL byte shows that this is not UTF-8 text.")
    return Document(text, id=name)


def record_documents(data: bytes, name: str, text_field: str) -> list[Document]:
    documents = []
    for line, record in json_objects(decode(data, name), name):
        if text_field not in record:
            cause = f"no field {text_field!r} among {list(record)}. Name it with --text-field."
            raise FormatError(name, line, cause)
        try:
            documents.append(
                Document(check_text(field_of(record, text_field, str)), id=id_of(record))
            )
        except ValueError as error:
            raise FormatError(name, line, str(error)) from None
    return documents
