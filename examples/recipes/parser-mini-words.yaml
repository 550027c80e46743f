# The third stage of the bundled `mini` parser: the heads over words, distilled from `base`.
pretrained: runs/mini
model: {whole_parse: true}
teacher: base
train_only: [sentences, segmentation, connectives, arguments]

corpora:
  ces.rst.crdt: 1
  deu.pdtb.pcc.arguments: 1
  deu.rst.pcc: 1
  eng.dep.scidtb: 1
  eng.erst.gum.tree: 1
  eng.pdtb.gum: 1  # DISRPT's connectives, which are learnt with the hint
  eng.pdtb.gum.arguments: 2  # the complete ones, which are learnt without it
  eng.rst.oll: 1
  eng.sdrt.stac: 1
  eus.rst.ert: 1
  fas.rst.prstc.tree: 1
  fra.sdrt.annodis: 1
  ita.pdtb.luna: 1
  nld.rst.nldt: 1
  por.rst.cstn: 1
  rus.rst.rrt.tree: 1
  spa.rst.rststb: 1
  spa.rst.sctb: 1
  tha.pdtb.tdtb.arguments: 1
  zho.dep.scidtb: 1
  zho.pdtb.ted.arguments: 1
  zho.rst.gcdt.tree: 1
  zho.rst.sctb: 1
max_words:  # so that two cores can encode it all in an hour or two
  eng.dep.scidtb: 30000
  eng.erst.gum.tree: 70000
  eng.pdtb.gum: 50000
  eng.rst.oll: 10000
  eng.sdrt.stac: 15000
  fas.rst.prstc.tree: 35000
  por.rst.cstn: 30000
  rus.rst.rrt.tree: 90000
  spa.rst.rststb: 30000
  tha.pdtb.tdtb.arguments: 22000
  zho.pdtb.ted.arguments: 25000
roughened_words:
  deu.rst.pcc: 5000
  eng.erst.gum.tree: 70000
  fra.sdrt.annodis: 3000
  nld.rst.nldt: 3000
  spa.rst.rststb: 5000
  zho.rst.gcdt.tree: 3000
max_dev_words: 4000

output_dir: runs/parser-mini-words
num_train_epochs: 2
head_learning_rate: 1.0e-3
save_steps: 0.25
per_device_train_batch_size: 1  # documents differ so much in length that padding would cost more
gradient_accumulation_steps: 6
lr_scheduler_type: linear
warmup_steps: 0.03
weight_decay: 0.05
adam_beta2: 0.98
save_total_limit: 2
logging_steps: 100
dataloader_pin_memory: false
report_to: none
