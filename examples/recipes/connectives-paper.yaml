# HITS 2025's connective detector. It has not been run. Masked corpora must be restored first.
system: connectives
backbone: [google/rembert, FacebookAI/xlm-roberta-large, microsoft/mdeberta-v3-base]
freeze_embeddings: false
model: {fusion: attention}

corpora:
  deu.pdtb.pcc: 1
  eng.pdtb.gum: 1
  eng.pdtb.pdtb: 1
  ita.pdtb.luna: 1
  pcm.pdtb.disconaija: 1
  pol.iso.pdc: 1
  por.pdtb.crpc: 1
  tha.pdtb.tdtb: 1
  tur.pdtb.tdb: 1
  zho.pdtb.cdtb: 1
  zho.pdtb.ted: 1
siblings:
  eng.pdtb.gentle: eng.pdtb.gum
  eng.pdtb.tedm: eng.pdtb.pdtb
  por.pdtb.tedm: por.pdtb.crpc
  tur.pdtb.tedm: tur.pdtb.tdb

output_dir: runs/connectives-paper
bf16: true
num_train_epochs: 3
per_device_train_batch_size: 8  # passages: about 32 sentences
gradient_accumulation_steps: 4
learning_rate: 3.0e-5
head_learning_rate: 3.0e-5
warmup_steps: 0.1
weight_decay: 0.01
eval_strategy: steps
eval_steps: 1000
save_steps: 1000
save_total_limit: 2
load_best_model_at_end: true
report_to: none
