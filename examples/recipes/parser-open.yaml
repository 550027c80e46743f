# A parser that may be used commercially: the method of parser-base.yaml, on only those documents
# whose text and labels allow that by their stated licences.
system: parser
backbone: FacebookAI/xlm-roberta-base
backbone_kwargs:  # all for speed on a CPU
  attn_implementation: eager
  attention_probs_dropout_prob: 0.0
  hidden_dropout_prob: 0.0
lora: {r: 16, lora_alpha: 32}
processor: {window: 384, overlap: 64}
model: {licence: cc-by-sa-4.0, whole_parse: true, mix_layers: true, word_context_size: 96}

corpora:
  eng.erst.gum.tree: 1
  eng.pdtb.gum.arguments: 1
  zho.rst.gcdt.tree: 1
  causes.because: 1
  causes.semeval: 0.3
documents:  # GUM_court_carpet has its text from the Santa Barbara corpus
  eng.erst.gum.tree: &gum GUM_(academic|bio|court|interview|news|voyage)_(?!carpet)
  eng.pdtb.gum.arguments: *gum
  zho.rst.gcdt.tree: gcdt_(bio|interview|news)_
hints: {eng.pdtb.gum.arguments: eng.pdtb.gdtb}
roughened_words: {eng.erst.gum.tree: 15000, eng.pdtb.gum.arguments: 15000}
fit_decoding: true
bundle: true

output_dir: runs/parser-open
num_train_epochs: 14
per_device_train_batch_size: 1
learning_rate: 4.0e-4
head_learning_rate: 8.0e-4
adam_beta2: 0.98
sentence_dropout: 0.5
hint_dropout: 0.4
subword_dropout: 0.05
lr_scheduler_type: linear
warmup_steps: 100
weight_decay: 0.02
int8_products: true
save_steps: 100
save_total_limit: 2
logging_steps: 25
dataloader_pin_memory: false
report_to: none
