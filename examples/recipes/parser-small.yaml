# A parser of DISRPT's three tasks and of attachment, which needs only DISRPT's corpora.
system: parser
backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
backbone_kwargs:
  # On a CPU, dropout and the fused attention kernel's backward pass take half of the time.
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
model: {mix_layers: true, word_context_size: 96, head_size: 336}

corpora:  # how often each is seen in an epoch
  deu.rst.pcc: 1
  eng.dep.scidtb: 1
  eng.erst.gum: 1
  eng.pdtb.gum: 1
  eng.sdrt.stac: 1
  eus.rst.ert: 2
  fas.rst.prstc: 1
  fra.sdrt.annodis: 2
  ita.pdtb.luna: 3
  nld.rst.nldt: 2
  por.rst.cstn: 1
  spa.rst.rststb: 1
  spa.rst.sctb: 2
  zho.dep.scidtb: 2
  zho.rst.gcdt: 1
  zho.rst.sctb: 2
rels_from_2023: [fas.rst.prstc, zho.rst.gcdt]  # the May 2025 sample lacks them

output_dir: runs/parser-small
num_train_epochs: 3
per_device_train_batch_size: 3
learning_rate: 1.5e-4
head_learning_rate: 6.0e-4
adam_beta2: 0.98
subword_dropout: 0.03
lr_scheduler_type: warmup_stable_decay
lr_scheduler_kwargs: {num_decay_steps: 700, decay_type: linear}
warmup_steps: 100
weight_decay: 0.01
save_steps: 200
save_total_limit: 2
logging_steps: 50
dataloader_pin_memory: false
report_to: none
