# DisCut 2023: one model for each corpus, on its task.
# Masked corpora must be restored first.
system: tagger
backbone: FacebookAI/xlm-roberta-large
frozen_layers: 6

edition: 2023
grouping: corpus
corpora:
  deu.rst.pcc: 1
  eng.dep.scidtb: 1
  eng.pdtb.pdtb: 1
  eng.rst.gum: 1
  eng.rst.rstdt: 1
  eng.sdrt.stac: 1
  eus.rst.ert: 1
  fas.rst.prstc: 1
  fra.sdrt.annodis: 1
  ita.pdtb.luna: 1
  nld.rst.nldt: 1
  por.pdtb.crpc: 1
  por.rst.cstn: 1
  rus.rst.rrt: 1
  spa.rst.rststb: 1
  spa.rst.sctb: 1
  tha.pdtb.tdtb: 1
  tur.pdtb.tdb: 1
  zho.dep.scidtb: 1
  zho.pdtb.cdtb: 1
  zho.rst.gcdt: 1
  zho.rst.sctb: 1
siblings:
  eng.dep.covdtb: eng.dep.scidtb
  eng.pdtb.tedm: eng.pdtb.pdtb
  por.pdtb.tedm: por.pdtb.crpc
  tur.pdtb.tedm: tur.pdtb.tdb

output_dir: runs/tagger-discut-paper
num_train_epochs: 30
per_device_train_batch_size: 1  # a passage: about 4 sentences
learning_rate: 1.0e-5
head_learning_rate: 1.0e-5
warmup_steps: 0.1
eval_strategy: steps
eval_steps: 500
save_steps: 500
patience: 10
save_total_limit: 2
load_best_model_at_end: true
report_to: none
