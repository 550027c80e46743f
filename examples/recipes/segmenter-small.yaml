# The recipe of the bundled `disrpt-seg-en`: HITS 2025's segmenter at a size that trains on a CPU.
system: segmenter
backbone: google/flan-t5-small
backbone_kwargs: {dropout_rate: 0.0, attn_implementation: eager}  # both for speed on a CPU
lora: {r: 16, lora_alpha: 32}
model: {class_weights: false}
fgm_epsilon: 0.0

corpora:
  eng.dep.scidtb: 1

output_dir: runs/segmenter-small
num_train_epochs: 3
per_device_train_batch_size: 4
learning_rate: 2.0e-3
head_learning_rate: 1.0e-2
warmup_steps: 0.05
weight_decay: 0.01
eval_strategy: epoch
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true
logging_steps: 50
dataloader_pin_memory: false
report_to: none
