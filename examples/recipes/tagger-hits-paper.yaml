# HITS 2023's tagger: one model for each corpus, on its task.
# Masked corpora must be restored first.
system: tagger
backbone: FacebookAI/xlm-roberta-base  # for German, French and Italian
freeze_embeddings: false
model: {lstm_layers: 2, use_crf: true}
# No FGM: the overview credits this tagger with it, but the team's code uses it for relations only.
sentence_dropout: 0.0  # the team entered only the track that gives sentences

edition: 2023
grouping: corpus
corpora:
  deu.rst.pcc: 1
  eng.dep.scidtb: 1
  eng.pdtb.pdtb: 1
  eng.rst.gum: 1
  eng.rst.rstdt: 1
  eng.sdrt.stac: 1
  eus.rst.ert: 1
  fas.rst.prstc: 1
  fra.sdrt.annodis: 1
  ita.pdtb.luna: 1
  nld.rst.nldt: 1
  por.pdtb.crpc: 1
  por.rst.cstn: 1
  rus.rst.rrt: 1
  spa.rst.rststb: 1
  spa.rst.sctb: 1
  tha.pdtb.tdtb: 1
  tur.pdtb.tdb: 1
  zho.dep.scidtb: 1
  zho.pdtb.cdtb: 1
  zho.rst.gcdt: 1
  zho.rst.sctb: 1
siblings:
  eng.dep.covdtb: eng.dep.scidtb
  eng.pdtb.tedm: eng.pdtb.pdtb
  por.pdtb.tedm: por.pdtb.crpc
  tur.pdtb.tedm: tur.pdtb.tdb
groups:  # the Hub ids are our choice for the encoders that the team names
  eng.dep.scidtb: {backbone: FacebookAI/roberta-base}
  eng.pdtb.pdtb: {backbone: FacebookAI/roberta-base}
  eng.rst.gum: {backbone: FacebookAI/roberta-base, learning_rate: 1.0e-5, head_learning_rate: 1.0e-5}
  eng.rst.rstdt: {backbone: FacebookAI/roberta-base}
  # In STAC and LUNA, which are dialogues, one passage already has about 20 sentences.
  eng.sdrt.stac: {backbone: FacebookAI/roberta-base, per_device_train_batch_size: 1}
  eus.rst.ert: {backbone: ixa-ehu/berteus-base-cased}
  fas.rst.prstc: {backbone: HooshvareLab/bert-base-parsbert-uncased}
  ita.pdtb.luna: {per_device_train_batch_size: 1}
  nld.rst.nldt: {backbone: pdelobelle/robbert-v2-dutch-base}
  por.pdtb.crpc: {backbone: neuralmind/bert-base-portuguese-cased}
  por.rst.cstn: {backbone: neuralmind/bert-base-portuguese-cased}
  rus.rst.rrt: {backbone: DeepPavlov/rubert-base-cased, learning_rate: 1.0e-5, head_learning_rate: 1.0e-5}
  spa.rst.rststb: {backbone: dccuchile/bert-base-spanish-wwm-cased}
  spa.rst.sctb: {backbone: dccuchile/bert-base-spanish-wwm-cased}
  tha.pdtb.tdtb: {backbone: airesearch/wangchanberta-base-att-spm-uncased}
  tur.pdtb.tdb: {backbone: dbmdz/bert-base-turkish-cased, learning_rate: 1.0e-5, head_learning_rate: 1.0e-5}
  zho.dep.scidtb: {backbone: google-bert/bert-base-chinese}
  zho.pdtb.cdtb: {backbone: google-bert/bert-base-chinese}
  zho.rst.gcdt: {backbone: google-bert/bert-base-chinese}
  zho.rst.sctb: {backbone: google-bert/bert-base-chinese}

output_dir: runs/tagger-hits-paper
seed: 106524
num_train_epochs: 10
per_device_train_batch_size: 4  # passages: about 16 sentences
learning_rate: 3.0e-5
head_learning_rate: 3.0e-5
warmup_steps: 0.06
weight_decay: 0.1
max_grad_norm: 2.0
eval_strategy: epoch
save_strategy: epoch
save_total_limit: 2
load_best_model_at_end: true
report_to: none
