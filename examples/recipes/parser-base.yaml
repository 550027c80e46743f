# The recipe of the bundled `base` parser. docs/training.md gives the commands.
system: parser
backbone: FacebookAI/xlm-roberta-base
backbone_kwargs:  # all for speed on a CPU
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
lora: {r: 16, lora_alpha: 32}
model:
  mix_layers: true
  word_context_size: 96
  connective_bias: 1.5  # chosen on dev: without it, unseen corpora get too few connectives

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

output_dir: runs/parser-base
num_train_epochs: 2
per_device_train_batch_size: 2
learning_rate: 6.0e-4
head_learning_rate: 6.0e-4
adam_beta2: 0.98
subword_dropout: 0.02
lr_scheduler_type: warmup_stable_decay
lr_scheduler_kwargs: {num_decay_steps: 1000, decay_type: linear}
warmup_steps: 60
weight_decay: 0.01
save_steps: 200
save_total_limit: 2
logging_steps: 20
dataloader_pin_memory: false
report_to: none
