from hf_disrpt.metrics import evaluate_modules  # From: PATH/TO/hf-disrpt


class DisrptTree(evaluate_modules.TreeMetric):
    """Parseval F1 of RST trees, for span, nuclearity, relation and full."""
