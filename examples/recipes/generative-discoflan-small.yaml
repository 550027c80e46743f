# DiscoFLAN 2023 on one corpus, with fewer epochs, so that it trains on a CPU in minutes.
system: generative
backbone: google/flan-t5-small
backbone_kwargs: {dropout_rate: 0.0, attn_implementation: eager}  # both for speed on a CPU
model: {decoding: match, answer_beams: 4}
processor: {max_length: 128, fields: [], json_answer: false}

edition: 2023
corpora:
  spa.rst.sctb: 1

output_dir: runs/generative-discoflan-small
seed: 22
num_train_epochs: 3
per_device_train_batch_size: 16
learning_rate: 1.0e-3
save_strategy: epoch
save_total_limit: 2
dataloader_pin_memory: false
report_to: none
