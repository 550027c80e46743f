# The second stage of the bundled `base` parser: heads for sentences, senses and arguments.
pretrained: runs/parser-base/final
model: {whole_parse: true}
train_only: [sentences, arguments]

corpora:
  eng.pdtb.gum.arguments: 1
  deu.pdtb.pcc.arguments: 1
  nld.rst.nldt: 1  # these two for their sentences
  zho.rst.gcdt: 1

output_dir: runs/parser-base-arguments
num_train_epochs: 7
head_learning_rate: 1.5e-3
eval_steps: 0.34
save_steps: 0.34
per_device_train_batch_size: 2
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
