# The recipe of the bundled `mini` parser. docs/training.md gives the command.
backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
backbone_kwargs:
  # On a CPU, dropout and the fused attention kernel's backward pass take half of the time.
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
model:
  connective_bias: 1.0  # chosen on dev: without it, unseen corpora get too few connectives

corpora:  # how often each is seen in an epoch
  deu.rst.pcc: 1
  eng.dep.scidtb: 1
  eng.erst.gum: 1
  eng.pdtb.gum: 1
  eng.sdrt.stac: 1
  eus.rst.ert: 1
  fas.rst.prstc: 1
  fra.sdrt.annodis: 1
  ita.pdtb.luna: 2
  nld.rst.nldt: 1
  por.rst.cstn: 1
  spa.rst.rststb: 1
  spa.rst.sctb: 2
  zho.dep.scidtb: 2
  zho.rst.gcdt: 1
  zho.rst.sctb: 2
rels_from_2023: [fas.rst.prstc, zho.rst.gcdt]  # the May 2025 sample lacks them

output_dir: runs/parser-small
num_train_epochs: 4
per_device_train_batch_size: 3
learning_rate: 1.5e-4
head_learning_rate: 6.0e-4
adam_beta2: 0.98
subword_dropout: 0.03
warmup_steps: 0.05
weight_decay: 0.01
eval_strategy: epoch
eval_delay: 4  # the last checkpoint is the best, and each evaluation takes minutes
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true
logging_steps: 50
dataloader_pin_memory: false
report_to: none
