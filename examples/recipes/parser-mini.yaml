# A small parser: a narrowed lower part of `base`, taught by `base` on plain text and on its own corpora.
pretrained: base
layers: 8  # which do better than six wider ones with as many weights
feed_forward: 1024
teacher: base
backbone_kwargs:  # all for speed on a CPU
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
processor: {window: 256, overlap: 24}  # attention costs less in short windows

corpora:  # how often each is seen in an epoch; annotations of one text share an encoder pass
  ces.rst.crdt: 2
  deu.pdtb.pcc.arguments: 2
  deu.pdtb.pcc.pairs: 2
  deu.rst.multi.tree: 1
  deu.rst.pcc: 2
  deu.rst.pcc.pairs: 2
  deu.rst.pcc.tree: 2
  deu.rst.pcc22.tree: 2
  eng.dep.scidtb: 1
  eng.erst.gum: 2
  eng.erst.gum.tree: 2
  eng.pdtb.gum: 2
  eng.pdtb.gum.arguments: 2
  eng.rst.multi.tree: 1
  eng.rst.oll: 1
  eng.rst.sts.tree: 1
  eng.rst.umuc.tree: 1
  eng.sdrt.msdc: 0.1
  eng.sdrt.stac: 1
  eus.rst.ert: 2
  fas.rst.prstc: 1
  fas.rst.prstc.tree: 1
  fra.sdrt.annodis: 2
  ita.pdtb.luna: 3
  nld.rst.nldt: 2
  por.rst.cstn: 1
  rus.rst.rrg.tree: 1
  rus.rst.rrt.tree: 1
  spa.rst.rststb: 1
  spa.rst.sctb: 2
  tha.pdtb.tdtb.arguments: 0.25
  zho.dep.scidtb: 2
  zho.pdtb.ted.arguments: 1
  zho.rst.gcdt: 1
  zho.rst.gcdt.tree: 1
  zho.rst.sctb: 2
  causes.because: 3
  causes.news: 0.75
  causes.semeval: 1
  text.sentences: 0.25
  text.false_ends: 0.5
  text.unlabelled: 0.5
rels_from_2023: [fas.rst.prstc, zho.rst.gcdt]  # the May 2025 sample lacks them
hints:
  deu.rst.pcc: deu.rst.pcc22  # the sample has the older trees
  eng.pdtb.gum.arguments: eng.pdtb.gdtb  # DISRPT's files leave out phrases such as "for example"
always_hinted:  # so that a language has one general answer, whatever a text's genre
  - deu.rst.multi
  - eng.pdtb.gum
  - eng.rst.multi
  - eng.rst.oll
  - eng.rst.sts
  - eng.rst.umuc
  - eng.sdrt.msdc
  - rus.rst.rrg
roughened_words:
  deu.pdtb.pcc.arguments: 5000
  deu.rst.pcc: 5000
  deu.rst.pcc22.tree: 5000
  eng.erst.gum.tree: 60000
  eng.pdtb.gum.arguments: 60000
  fra.sdrt.annodis: 4000
  nld.rst.nldt: 3000
  por.rst.cstn: 4000
  rus.rst.rrt.tree: 5000
  spa.rst.rststb: 5000
  zho.rst.gcdt: 3000
  text.sentences: 80000
  text.unlabelled: 300000
dev_corpora: [eng.pdtb.tedm, por.pdtb.tedm]  # so that connective_bias suits unseen text too
max_dev_words: 12000
fit_decoding: true
bundle: true

output_dir: runs/parser-mini
num_train_epochs: 4
per_device_train_batch_size: 1  # documents differ so much in length that padding would cost more
gradient_accumulation_steps: 8
learning_rate: 8.0e-5
head_learning_rate: 3.0e-4
adam_beta2: 0.98
sentence_dropout: 0.5
hint_dropout: 0.4
subword_dropout: 0.03
lr_scheduler_type: linear
warmup_steps: 150
weight_decay: 0.02
save_steps: 200
save_total_limit: 2
logging_steps: 25
dataloader_pin_memory: false
report_to: none
