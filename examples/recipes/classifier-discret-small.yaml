# DiscReT 2023 on one corpus, so that it trains on a CPU in minutes.
system: classifier
backbone: google-bert/bert-base-multilingual-cased
backbone_kwargs:  # all for speed on a CPU
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
lora: {r: 8, lora_alpha: 16}
frozen_layers: 6  # also for speed: no gradient goes below
processor: {max_length: 128, source_first: true}
labels: merged

edition: 2023
corpora:
  spa.rst.sctb: 1

output_dir: runs/classifier-discret-small
num_train_epochs: 3
per_device_train_batch_size: 8
train_sampling_strategy: group_by_length
learning_rate: 1.0e-3
head_learning_rate: 2.0e-3
warmup_steps: 0.06
eval_strategy: epoch
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true
dataloader_pin_memory: false
report_to: none
