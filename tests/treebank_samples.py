"""A small invented copy of every treebank. Only the names of the documents are real."""

import json

from samples import save

RS3 = """<rst><header><relations>
<rel name="cause" type="rst"/><rel name="sameunit" type="multinuc"/>
</relations></header><body>
<segment id="1" parent="4" relname="sameunit">{0}We ,</segment>
<segment id="2" parent="1" relname="cause">as it rained ,</segment>
<segment id="3" parent="4" relname="sameunit">left .</segment>
<group id="4" type="multinuc"/>
<segment id="5" parent="4" relname="cause">{0}It was late .</segment>
</body></rst>"""
TEXT = "We , as it rained , left . It was late ."
RSD = "1\tWe , as it rained , left .\t0\t_\t_\tsid=1\n2\tIt was late .\t0\t_\t_\tsid=2\n"
PCC = """<?xml version='1.0' encoding='UTF-8'?>
<discourse><tokens>{}</tokens><relations>
<relation relation_id="1" pdtb3_sense="Contingency.Cause.Reason" type="explicit">
<connective_tokens><connective_token id="3" token="as"/></connective_tokens>
<int_arg_tokens><int_arg_token id="4" token="it"/><int_arg_token id="5"/></int_arg_tokens>
<ext_arg_tokens><ext_arg_token id="1"/><ext_arg_token id="7"/></ext_arg_tokens></relation>
<relation relation_id="2" type="EntRel"/>
</relations></discourse>""".format(
    "".join(f'<token id="{n}">{word}</token>' for n, word in enumerate(TEXT.split(), start=1))
)
_CONDITION = "Contingency.Condition.Arg2-As-Cond"
THAI = "".join(
    "\t".join([key, form, *"XXXX", *rest]) + "\n" * (1 + (key == "5"))
    for key, form, *rest in [
        ("0", "if", _CONDITION, "3|4", "-"),
        ("1", "rain", "N", "-", "arg2[0]"),
        ("2", "_", "N", "-", "arg2[0]"),
        ("3", "so", _CONDITION, "-", "-"),
        ("4", "then", _CONDITION, "-", "-"),
        ("5", "stay", "N", "-", "arg1[0]"),
        ("6", "end", "N", "-", "-"),
    ]
)
PIPE = "|".join(
    {0: "Explicit", 1: "5..7", 8: "Contingency.Cause.Reason", 14: "0..2;20..24", 20: "8..17"}.get(
        column, ""
    )
    for column in range(34)
)
SPEECH = "UNSC_2014_SPV.7165_spch00"
# For each corpus: where a document's file lies, and a train, a dev and maybe an overlap document.
FILES = {
    "deu.pdtb.pcc": ("pcc2.2/connectives/{}.xml", "maz-1", "maz-5715"),
    "deu.rst.multi": ("rstmulti/2/{}.rs3", "maz-1", "pcc-5715"),
    "deu.rst.pcc": ("pcc-rst-2024/rs3/{}.rs3", "maz-1", "maz-5715"),
    "deu.rst.pcc22": ("pcc2.2/rst/{}.rs3", "maz-1", "maz-5715"),
    "eng.erst.gum": ("gum/rstweb/{}.rs4", "GUM_bio_x", "GUM_bio_byron", "GUM_reddit_x"),
    "eng.pdtb.gum": ("gum/gdtb/gold/{}", "GUM_bio_x", "GUM_bio_byron"),
    "eng.rst.multi": ("rstmulti/1/{}.rs3", f"{SPEECH}1_X_00", f"{SPEECH}8_US_09"),
    "eng.rst.sts": ("sts/rs3/{}.rs3", "STS-a b", "STS-Nov-M138-Hess", "STS-Oct-M57-Fuller"),
    "eng.rst.umuc": ("umuc/RST_original/{}.rs3", f"{SPEECH}1_rst_X", f"{SPEECH}8_edu_US"),
    "fas.rst.prstc": ("persian-rst/rs3/{}.rs3", "etemad999", "etemad001"),
    "rus.rst.rrg": ("rrg/rs3/{}.rs3", "GUM_bio_x_RU", "GUM_bio_byron_RU"),
    "rus.rst.rrt": ("rrt/rs3/{}.rs3", "test.blogs_999_part_1", "train.blogs_25_part_1"),
    "tha.pdtb.tdtb": ("thai/with_args/train/{}.tsv", "T1", "T00784"),
    "zho.pdtb.ted": ("ted-cdb/ann/{}.txt", "1", "105", "talk_1978"),
    "zho.rst.gcdt": ("gcdt/rs3/train/{}.rs3", "gcdt_bio_x", "gcdt_bio_byron"),
    "zho.rst.gcdt2": ("gcdt/rs3/double/{}.rs3", "gcdt_bio_x", "gcdt_bio_dvorak"),
}
IDS = {
    "ces.rst.crdt": ("x", "cmpr9413_034"),
    "eng.rst.oll": ("x", "A-Intuit-M24-P17", "A-Usab-M46-P11"),
    "eng.sdrt.msdc": ("x", "C28-B13-A30"),
}


def discoexplorer(names):
    words = ["We", "left", "as", "it", "rained", ".", "Bye"]
    lists = [words, words, ["X"] * 7, ["dep"] * 7, [1, 1, 1, 1, 0, 1, 1]]
    link = {"arg1": [0, 2], "arg2": [2, 6], "direction": "1<2", "label": ["causal", "cause"]}
    relations = [{"docname": name, **link} for name in names]
    return json.dumps({"docs": dict.fromkeys(names, lists), "relations": relations}, indent=1)


def msdc(names):
    turns = [("A", "Which one?"), ("B", "red"), ("B", "place red -2 1 0")]
    edus = [{"speaker": speaker, "text": text} for speaker, text in turns]
    relations = [{"x": 0, "y": 1, "type": "Question-answer_pair"}]
    return json.dumps([{"id": n, "edus": edus, "relations": relations} for n in names], indent=1)


def write_treebanks(root):
    for corpus, (place, *names) in FILES.items():
        tree = RS3.format("&lt;P&gt;" * (corpus == "rus.rst.rrt"))
        text = {"deu.pdtb.pcc": PCC, "tha.pdtb.tdtb": THAI}.get(corpus, tree)
        for path in map(place.format, names):
            if corpus in ("eng.pdtb.gum", "zho.pdtb.ted"):
                save(root / path.replace("gold", "raw").replace("ann/", "raw/"), TEXT)
                text = PIPE
            save(root / path, text)
    for corpus in ("ces.rst.crdt", "eng.rst.oll"):
        save(root / f"discoexplorer/{corpus}.json", discoexplorer(IDS[corpus]))
    save(root / "msdc/TRAIN_307_bert_reformat.json", msdc(IDS["eng.sdrt.msdc"]))
    save(root / "thai/without_args/train/T1.tsv", "a copy, which is not read")
    save(root / "pcc2.2/tokenized/maz-1.tok", TEXT.replace(" It", "\n\nIt"))
    save(root / "gum/dependencies/GUM_bio_x.rsd", RSD)
    save(root / "gum/paragraphs.tsv", "document\tfirst_word\nGUM_bio_x\t1\tp\n\nGUM_bio_x\t9\tp\n")
    return root
