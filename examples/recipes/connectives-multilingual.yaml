# The recipe of the bundled `disrpt-conn`: HITS 2025's detector, as one model for all languages.
system: connectives
backbone: [FacebookAI/xlm-roberta-base, google-bert/bert-base-multilingual-cased]
backbone_kwargs:  # all for speed on a CPU
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
lora: {r: 8, lora_alpha: 16}
model:
  licence: cc-by-nc-sa-4.0
  fusion: attention
  projection_size: 256  # at the encoders' own width, the head alone would take 12 MB

corpora:  # how often each is seen in an epoch
  deu.pdtb.pcc: 3
  eng.pdtb.gum.arguments: 1  # DISRPT's files leave out phrases such as "for example"
  ita.pdtb.luna: 3
  tha.pdtb.tdtb: 1
  zho.pdtb.ted: 1
max_words: {tha.pdtb.tdtb: 80000}  # all of it would be nearly half of the text
dev_corpora: [eng.pdtb.tedm, por.pdtb.tedm, tur.pdtb.tedm]
max_dev_words: 10000
bundle: true

output_dir: runs/connectives-multilingual
num_train_epochs: 3
per_device_train_batch_size: 16
learning_rate: 1.0e-3
head_learning_rate: 5.0e-4
adam_beta2: 0.98
warmup_steps: 0.06
weight_decay: 0.01
int8_products: true
eval_strategy: epoch
save_steps: 100
save_total_limit: 2
logging_steps: 20
dataloader_pin_memory: false
report_to: none
