# DisCut 2023 at a size that trains on a CPU in minutes.
system: tagger
backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
backbone_kwargs:  # all for speed on a CPU
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
frozen_layers: 3

edition: 2023
corpora:
  spa.rst.sctb: 1

output_dir: runs/tagger-discut-small
num_train_epochs: 6
per_device_train_batch_size: 2
learning_rate: 1.0e-4
head_learning_rate: 1.0e-3
warmup_steps: 0.06
eval_strategy: epoch
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true
dataloader_pin_memory: false
report_to: none
