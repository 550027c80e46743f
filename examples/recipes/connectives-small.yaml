# HITS 2025's detector at a size that trains on a CPU in half an hour.
system: connectives
backbone:
  - sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  - google-bert/bert-base-multilingual-cased
backbone_kwargs:  # all for speed on a CPU
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
lora: {r: 8, lora_alpha: 16}
frozen_layers: 6  # also for speed: no gradient goes below
model: {fusion: weighted, use_crf: true}

corpora:
  eng.pdtb.gum: 1
  ita.pdtb.luna: 1

output_dir: runs/connectives-small
num_train_epochs: 1
per_device_train_batch_size: 8
learning_rate: 1.0e-3
head_learning_rate: 4.0e-4
warmup_steps: 0.05
weight_decay: 0.01
save_steps: 100
save_total_limit: 2
logging_steps: 20
dataloader_pin_memory: false
report_to: none
