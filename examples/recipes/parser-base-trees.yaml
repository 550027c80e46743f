# The third stage of the bundled `base` parser: the head for RST trees.
pretrained: runs/parser-base-arguments/final
model: {whole_parse: true}
train_only: [tree]

corpora:
  eng.erst.gum.tree: 1
  deu.rst.pcc22.tree: 1
  fas.rst.prstc.tree: 1
  zho.rst.gcdt.tree: 1
  eng.dep.scidtb: 1  # the trees of these are rebuilt from their links
  eus.rst.ert: 1
  nld.rst.nldt: 1
  spa.rst.rststb: 1

output_dir: runs/parser-base-trees
num_train_epochs: 16
head_learning_rate: 1.0e-3
hint_dropout: 0.5
eval_steps: 0.25
save_steps: 0.25
per_device_train_batch_size: 6
lr_scheduler_type: linear
warmup_steps: 0.03
weight_decay: 0.05
adam_beta2: 0.98
eval_strategy: steps
save_total_limit: 2
load_best_model_at_end: true
logging_steps: 100
dataloader_pin_memory: false
report_to: none
