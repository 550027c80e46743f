# Tunes a bundled parser on a small corpus. docs/tuning.md says how to use your own.
pretrained: mini  # or base, or open
backbone_kwargs:  # all for speed on a CPU
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
lora: {r: 8, lora_alpha: 16}

corpora:
  nld.rst.nldt: 1

output_dir: runs/parser-tune
num_train_epochs: 3
per_device_train_batch_size: 1
learning_rate: 3.0e-4
head_learning_rate: 2.0e-4
warmup_steps: 0.1
eval_strategy: epoch
save_strategy: epoch
load_best_model_at_end: true
save_total_limit: 2
dataloader_pin_memory: false
report_to: none
