# HITS 2025's relation classifier. It has not been run. Masked corpora must be restored first.
system: recl
backbone: google/gemma-2-2b-it
backbone_kwargs: {dtype: bfloat16, attn_implementation: eager}
lora: {r: 64, lora_alpha: 128, lora_dropout: 0.05}
model: {decoding: generate}
processor: {max_length: 2048}

corpora:
  ces.rst.crdt: 1
  deu.pdtb.pcc: 1
  deu.rst.pcc: 1
  eng.dep.scidtb: 1
  eng.erst.gum: 1
  eng.pdtb.gum: 1
  eng.pdtb.pdtb: 1
  eng.rst.oll: 1
  eng.rst.rstdt: 1
  eng.rst.sts: 1
  eng.rst.umuc: 1
  eng.sdrt.msdc: 1
  eng.sdrt.stac: 1
  eus.rst.ert: 1
  fas.rst.prstc: 1
  fra.sdrt.annodis: 1
  ita.pdtb.luna: 1
  nld.rst.nldt: 1
  pcm.pdtb.disconaija: 1
  pol.iso.pdc: 1
  por.pdtb.crpc: 1
  por.rst.cstn: 1
  rus.rst.rrt: 1
  spa.rst.rststb: 1
  spa.rst.sctb: 1
  tha.pdtb.tdtb: 1
  tur.pdtb.tdb: 1
  zho.dep.scidtb: 1
  zho.pdtb.cdtb: 1
  zho.pdtb.ted: 1
  zho.rst.gcdt: 1
  zho.rst.sctb: 1

teacher:  # examples/vllm/README.md starts it
  model: Qwen/Qwen2.5-72B-Instruct
  url: http://127.0.0.1:8000/v1
  max_new_tokens: 350
  repetition_penalty: 1.02
  concurrency: 64
rationale: prompt
mask_label: false  # as in the paper, where the rationale gives the answer away
completion_only_loss: false  # the loss on the whole prompt is all that learns from a rationale
curriculum: {hard_weight: 1.5, easy_weight: 1.0, replay_ratio: 1.0, order: mixed}

output_dir: runs/recl-paper
bf16: true
lr_scheduler_type: cosine
warmup_steps: 0.05
train_sampling_strategy: group_by_length
save_total_limit: 2
report_to: none
stage1:
  num_train_epochs: 3
  learning_rate: 5.0e-5
  per_device_train_batch_size: 8
  gradient_accumulation_steps: 2
stage2:
  num_train_epochs: 1
  learning_rate: 3.0e-5
  per_device_train_batch_size: 1
  gradient_accumulation_steps: 8
