# The second stage of `mini`: one more epoch, with the connectives that `base` finds.
pretrained: runs/parser-small/final
backbone_kwargs:
  # On a CPU, dropout and the fused attention kernel's backward pass take half of the time.
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
model:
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
  runs/model-labelled: 1  # from label_connectives.py
rels_from_2023: [fas.rst.prstc, zho.rst.gcdt]  # the May 2025 sample lacks them

output_dir: runs/parser-taught
num_train_epochs: 1
per_device_train_batch_size: 3
learning_rate: 8.0e-5
head_learning_rate: 3.0e-4
adam_beta2: 0.98
subword_dropout: 0.03
warmup_steps: 40
weight_decay: 0.01
seed: 43
save_steps: 200
save_total_limit: 2
logging_steps: 50
dataloader_pin_memory: false
report_to: none
