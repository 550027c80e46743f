# The last stage of the bundled `mini` parser: the head for RST trees, distilled from `base`.
pretrained: runs/parser-mini-words/final
model: {whole_parse: true}
teacher: base
train_only: [tree]

corpora:  # where a corpus has no trees of its own, they are rebuilt from its links
  deu.rst.pcc22.tree: 1
  eng.dep.scidtb: 1
  eng.erst.gum.tree: 1
  eus.rst.ert: 1
  fas.rst.prstc.tree: 1
  nld.rst.nldt: 1
  por.rst.cstn: 1
  rus.rst.rrt.tree: 1
  spa.rst.rststb: 1
  zho.dep.scidtb: 1
  zho.rst.gcdt.tree: 1
  zho.rst.sctb: 1
max_words:
  eng.dep.scidtb: 20000
  eus.rst.ert: 10000
  fas.rst.prstc.tree: 20000
  por.rst.cstn: 15000
  rus.rst.rrt.tree: 50000
  spa.rst.rststb: 15000
  zho.rst.gcdt.tree: 30000
max_dev_words: 4000

output_dir: runs/parser-mini-trees
num_train_epochs: 3
head_learning_rate: 1.2e-3
hint_dropout: 0.5
save_steps: 0.25
per_device_train_batch_size: 1  # documents differ so much in length that padding would cost more
gradient_accumulation_steps: 4
lr_scheduler_type: linear
warmup_steps: 0.03
weight_decay: 0.05
adam_beta2: 0.98
save_total_limit: 2
logging_steps: 100
dataloader_pin_memory: false
report_to: none
