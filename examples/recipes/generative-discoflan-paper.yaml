# DiscoFLAN 2023: one model for each corpus. It has not been run. Masked corpora must be restored first.
# The team also ran the Chinese, Persian and Thai corpora, whose letters the backbone cannot read.
system: generative
backbone: google/flan-t5-small
freeze_embeddings: false
model: {decoding: match, answer_beams: 4}
processor: {max_length: 128, fields: [], json_answer: false}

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
  fra.sdrt.annodis: 1
  ita.pdtb.luna: 1
  nld.rst.nldt: 1
  por.pdtb.crpc: 1
  por.rst.cstn: 1
  rus.rst.rrt: 1
  spa.rst.rststb: 1
  spa.rst.sctb: 1
  tur.pdtb.tdb: 1
siblings:
  eng.dep.covdtb: eng.dep.scidtb
  eng.pdtb.tedm: eng.pdtb.pdtb
  por.pdtb.tedm: por.pdtb.crpc
  tur.pdtb.tedm: tur.pdtb.tdb
groups:  # the team's settings for large corpora; which ones count as large is our choice
  eng.pdtb.pdtb: &large {learning_rate: 1.0e-5, num_train_epochs: 10}
  eng.rst.gum: *large
  eng.rst.rstdt: *large
  rus.rst.rrt: *large

output_dir: runs/generative-discoflan-paper
seed: 22
num_train_epochs: 50
per_device_train_batch_size: 16
learning_rate: 1.0e-3
eval_strategy: epoch
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true
report_to: none
