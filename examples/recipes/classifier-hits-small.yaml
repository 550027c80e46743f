# HITS 2023's relation classifier at a size that trains on a CPU in minutes.
# The first position of MiniLM, the other small recipes' backbone, learns too slowly.
system: classifier
backbone: google-bert/bert-base-multilingual-cased
backbone_kwargs:  # all for speed on a CPU
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
lora: {r: 8, lora_alpha: 16}
processor: {max_length: 96, source_first: false}
fgm_epsilon: 0.2  # for each row; at 1.0 the model learns no more than the majority class

edition: 2023
corpora:
  spa.rst.sctb: 1

output_dir: runs/classifier-hits-small
num_train_epochs: 3
per_device_train_batch_size: 8
train_sampling_strategy: group_by_length
learning_rate: 7.0e-4
head_learning_rate: 2.0e-3
warmup_steps: 0.06
eval_strategy: epoch
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true
dataloader_pin_memory: false
report_to: none
