# DiscReT 2023: one model for all corpora. It has not been run. Masked corpora must be restored first.
# The team's rates, batch and adapter size are not published, so those are our choice.
system: classifier
backbone: google-bert/bert-base-multilingual-cased
lora: {r: 64, lora_alpha: 128}
processor: {source_first: true}
labels: merged

edition: 2023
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

output_dir: runs/classifier-discret-paper
num_train_epochs: 6
per_device_train_batch_size: 32
learning_rate: 2.0e-4
head_learning_rate: 1.0e-3
warmup_steps: 0.06
eval_strategy: epoch
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true
report_to: none
