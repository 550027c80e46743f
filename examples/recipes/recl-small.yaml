# RECL at a size that runs on a CPU: a short prompt, and a sample of one corpus.
system: recl
backbone: google/flan-t5-small
backbone_kwargs: {dropout_rate: 0.0, attn_implementation: eager}  # both for speed on a CPU
lora: {r: 16, lora_alpha: 32}
processor: {max_length: 256, fields: [direction]}

corpora:
  eng.dep.scidtb: 1
max_train_rows: 1000

teacher:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  max_new_tokens: 100
  model_kwargs: {dtype: float32}  # its own bfloat16 is slow on most CPUs
# At this size a plain second stage does best. For the full method, add
# rationale=target curriculum.hard_weight=1.5
rationale: none
curriculum: {hard_weight: 1.0}

output_dir: runs/recl-small
per_device_train_batch_size: 8
train_sampling_strategy: group_by_length
activation_checkpointing: false
warmup_steps: 0.05
logging_steps: 25
save_steps: 100
save_total_limit: 2
dataloader_pin_memory: false
report_to: none
stage1: {num_train_epochs: 2, learning_rate: 2.0e-3}
stage2: {num_train_epochs: 1, learning_rate: 1.0e-3}
