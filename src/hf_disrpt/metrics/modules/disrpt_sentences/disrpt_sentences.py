from hf_disrpt.metrics import evaluate_modules  # From: PATH/TO/hf-disrpt


class DisrptSentences(evaluate_modules.SentencesMetric):
    """Precision, recall and F1 of sentence boundaries."""
