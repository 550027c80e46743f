"""The commands `chunk` and `summarize`, and the classes for other frameworks."""

import json
import pickle
from importlib.metadata import EntryPoint
from tomllib import loads

import pytest
from prose_samples import by_rule, save_pdf
from samples import ROOT, save

from hf_disrpt import from_spacy

MANUAL = "# Ferry\n\nwe left so we left\n\n## Times\n\n```\n# not a heading\n```\n\nwe left\x1b[2J"
HEADINGS = {"Ferry", "Ferry > Times"}
REPEATED = "we we\n\nwe we"


def test_chunk_writes_a_line_for_each_chunk(run, tmp_path):
    manual, output = save(tmp_path / "a.md", MANUAL), tmp_path / "out.jsonl"
    posts = save(tmp_path / "b.jsonl", '{"id": 7, "text": "so"}\n{"text": ""}\n{"no": 1}')
    assert "line 3" in run("chunk", manual, posts, "--max-words", 6, "-o", output, status=1).err
    *chunks, post = map(json.loads, output.read_text("utf-8").splitlines())
    assert post == {
        "id": 7,
        "start_char": 0,
        "end_char": 2,
        "text": "so",
        "headings": [],
        "pages": [],
    }
    assert all(MANUAL[c["start_char"] : c["end_char"]] == c["text"] for c in chunks)
    assert " ".join(chunk["text"] for chunk in chunks).split() == MANUAL.split()
    assert (chunks[0]["id"], chunks[-1]["headings"]) == (str(manual), ["Ferry", "Times"])


def test_chunk_counts_tokens_and_prints_text(run, model_folder):
    limit = ["--max-tokens", 500, "--tokenizer", model_folder]
    out = run("chunk", "--text", "# A\n\nwe\x1b[2J", *limit).out
    assert out == "--- 0-11 | A\n# A\n\nwe\\x1b[2J\n\n"


def test_a_refusal_leaves_the_old_output(run, tmp_path):
    output = save(tmp_path / "a.csv", "old")
    assert "Give --format" in run("chunk", "--text", "we", "-o", output, status=1).err
    assert "Give both" in run("chunk", "--text", "we", "--max-tokens", 9, status=1).err
    assert output.read_text() == "old"


def test_summarize_names_its_summaries_only_if_there_are_several(run):
    assert run("summarize", "--text", "we", "--batch-size", 1).out == "we\n"
    assert run("summarize", "--text", "we", "--text", "so").out == "--- 1\nwe\n\n--- 2\nso\n\n"
    record = json.loads(run("summarize", "--text", " we", "--format", "json").out)
    assert (record["text"], record["spans"][0]["start_char"]) == ("we", 1)


def test_langchain_gets_chunks_with_their_metadata(parse):
    from langchain_core.documents import Document

    from hf_disrpt.integrations.langchain import DiscourseTextSplitter

    splitter = DiscourseTextSplitter(6, parser=parse, markdown=True, add_start_index=True)
    parts = splitter.transform_documents([Document(MANUAL, metadata={"page": 1}), Document("")])
    assert [part.page_content for part in parts] == splitter.split_text(MANUAL)
    assert {part.metadata["headings"] for part in parts} == HEADINGS
    assert all(MANUAL.startswith(p.page_content, p.metadata["start_index"]) for p in parts)
    assert all(part.metadata["page"] == 1 for part in parts)
    splitter = DiscourseTextSplitter(5, length_function=len, parser=parse)
    assert splitter.split_text(REPEATED) == ["we we", "we we"]


def test_llama_index_gets_nodes_with_their_places(parse):
    from llama_index.core import Document
    from llama_index.core.ingestion import IngestionPipeline

    from hf_disrpt.integrations.llama_index import DiscourseNodeParser

    with pytest.raises(ValueError, match="model"):
        DiscourseNodeParser(model="open")
    splitter = DiscourseNodeParser(chunk_size=6, parser=parse, markdown=True)
    source = Document(text=MANUAL, metadata={"page": 1})
    nodes = IngestionPipeline(transformations=[splitter]).run(documents=[source])
    assert {node.metadata["headings"] for node in nodes} == HEADINGS
    assert all(node.metadata["page"] == 1 and node.ref_doc_id == source.id_ for node in nodes)
    assert nodes[0].next_node.node_id == nodes[1].node_id
    assert source.excluded_embed_metadata_keys == []
    assert all(node.excluded_embed_metadata_keys.count("pages") == 1 for node in nodes)
    splitter = DiscourseNodeParser(chunk_size=2, tokenizer=str.split, parser=parse)
    nodes = splitter([Document(text="we we we we")])
    assert nodes[-1].end_char_idx == 11  # a search would stop at an earlier "we"


def test_spacy_finds_the_component_and_gets_the_parse(model_folder, parse):
    import spacy

    project = loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    ((name, target),) = project["entry-points"]["spacy_factories"].items()
    EntryPoint(name, target, "spacy_factories").load()
    nlp, texts = spacy.blank("en"), ["We can't go,  because it rained.", "", "so"]
    expected = parse([from_spacy(nlp(text)) for text in texts])
    nlp.add_pipe(name, config={"model": str(model_folder), "device": "cpu"})
    for docs in (nlp.pipe(texts, batch_size=2), map(nlp, texts)):
        found = [[span.text for span in doc.spans["edus"]] for doc in docs]
        assert found == [[unit.text for unit in document.edus] for document in expected]


def rules(documents):
    return map(by_rule, documents)


def test_a_loaded_pdf_keeps_its_headings_and_pages_in_both_frameworks(tmp_path):
    from hf_disrpt.integrations import langchain, llama_index

    save_pdf(tmp_path / "a.pdf", (430, 230))
    splitter = langchain.DiscourseTextSplitter(parser=rules, strip_whitespace=True)
    parts = langchain.DiscourseLoader(tmp_path).load_and_split(splitter)
    loaded = llama_index.DiscourseReader().load_data(tmp_path / "a.pdf")
    for last in parts[-1], llama_index.DiscourseNodeParser(parser=rules)(loaded)[-1]:
        assert last.metadata["headings"] == "The ferry at Østby > What to bring"
        assert "3" in last.metadata["pages"] and len(last.metadata) == 3


def test_a_markdown_file_is_known_by_its_name():
    from hf_disrpt.integrations.langchain import DiscourseTextSplitter

    parts = DiscourseTextSplitter(parser=rules).create_documents([MANUAL], [{"source": "a.MD"}])
    assert {part.metadata["headings"] for part in parts} == HEADINGS


def test_llama_index_keeps_a_tokenizer_and_notices_a_change(parse):
    from llama_index.core import Document

    from hf_disrpt.integrations.llama_index import DiscourseNodeParser

    splitter = DiscourseNodeParser(chunk_size=5, tokenizer=lambda text: [*text], parser=rules)
    nodes = pickle.loads(pickle.dumps(splitter))([Document(text=REPEATED)])
    assert [node.get_content("embed") for node in nodes] == ["we we", "we we"]
    others = [splitter.model_copy(update=x) for x in ({"tokenizer": str.split}, {"parser": parse})]
    assert len({str(own.to_dict()) for own in (splitter, *others)}) == 3
    again = DiscourseNodeParser.from_json(others[0].to_json(), parser=rules, tokenizer=str.split)
    assert again.to_dict() == others[0].to_dict()


def test_spacys_chinese_characters_are_parsed_as_words():
    import spacy

    from hf_disrpt.integrations.spacy import _document

    assert _document(spacy.blank("zh")("因为下雨")).forms == ["因为", "下雨"]
    with pytest.warns(UserWarning, match="longer than words"):
        _document(spacy.blank("xx")("因为下雨所以比赛取消了"))
