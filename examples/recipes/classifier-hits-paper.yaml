# HITS 2023's relation classifier: a model for each large corpus, and a pooled one for the rest of
# each framework. It has not been run. Masked corpora must be restored first.
system: classifier
backbone: FacebookAI/xlm-roberta-large
freeze_embeddings: false
processor: {max_length: 256, source_first: false}

edition: 2023
grouping: framework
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
  eng.pdtb.tedm: por.pdtb.crpc  # corpora without a train split use the pooled models
  por.pdtb.tedm: por.pdtb.crpc
  tur.pdtb.tedm: tur.pdtb.tdb
groups:  # the Hub ids are our choice for the encoders that the team names
  # The pools have 11 and 5 corpora. We infer which: all but the two that MacBERT learns.
  rst: {also_trains_on: [eng.rst.gum, eng.rst.rstdt, eus.rst.ert]}
  pdtb: {also_trains_on: [eng.pdtb.pdtb]}
  dep: {per_device_train_batch_size: 8, fgm_epsilon: 1.0}
  eng.pdtb.pdtb: &english
    backbone: FacebookAI/roberta-large
    per_device_train_batch_size: 8
    fgm_epsilon: 1.0
  eng.rst.gum: *english
  eng.rst.rstdt: *english
  eng.sdrt.stac: *english
  eus.rst.ert:
    backbone: ixa-ehu/berteus-base-cased
    learning_rate: 1.0e-4
    head_learning_rate: 1.0e-4
    fgm_epsilon: 1.0
  fra.sdrt.annodis: {backbone: almanach/camembert-large, per_device_train_batch_size: 8, fgm_epsilon: 1.0}
  zho.pdtb.cdtb: &chinese
    backbone: hfl/chinese-macbert-large
    learning_rate: 3.0e-5
    head_learning_rate: 3.0e-5
  zho.rst.gcdt: *chinese

output_dir: runs/classifier-hits-paper
seed: 106524
num_train_epochs: 10
per_device_train_batch_size: 16
learning_rate: 1.0e-5
head_learning_rate: 1.0e-5
warmup_steps: 0.06
weight_decay: 0.1
max_grad_norm: 0.0
eval_strategy: epoch
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true
report_to: none
