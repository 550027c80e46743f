# HITS 2025's segmenter, with the paper's class weights and FGM. It has not been run.
# Sizes and rates are those of the authors' code. Masked corpora must be restored first.
system: segmenter
backbone: google/mt5-xl
load_in_4bit: true
lora: {r: 64, lora_alpha: 128, target_modules: [q, v]}
model: {class_weights: true}
processor: {row_words: 128, window: 1024}
fgm_epsilon: 0.5

grouping: chinese  # the paper's best; it also tries `all` and `language`
corpora:
  ces.rst.crdt: 1
  deu.rst.pcc: 1
  eng.dep.scidtb: 1
  eng.erst.gum: 1
  eng.rst.oll: 1
  eng.rst.rstdt: 1
  eng.rst.sts: 1
  eng.rst.umuc: 1
  eng.sdrt.msdc: 1
  eng.sdrt.stac: 1
  eus.rst.ert: 1
  fas.rst.prstc: 1
  fra.sdrt.annodis: 1
  fra.sdrt.summre: 1
  nld.rst.nldt: 1
  por.rst.cstn: 1
  rus.rst.rrt: 1
  spa.rst.rststb: 1
  spa.rst.sctb: 1
  zho.dep.scidtb: 1
  zho.rst.gcdt: 1
  zho.rst.sctb: 1
siblings:
  eng.dep.covdtb: eng.dep.scidtb
  eng.erst.gentle: eng.erst.gum

output_dir: runs/segmenter-paper
bf16: true
num_train_epochs: 5
per_device_train_batch_size: 2  # passages: about 8 sentences
learning_rate: 1.0e-4
head_learning_rate: 1.0e-4
warmup_steps: 0.1
weight_decay: 0.01
eval_strategy: epoch
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true
report_to: none
