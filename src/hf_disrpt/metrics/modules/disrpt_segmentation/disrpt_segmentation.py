from hf_disrpt.metrics import evaluate_modules  # From: PATH/TO/hf-disrpt


class DisrptSegmentation(evaluate_modules.SegmentationMetric):
    """The official DISRPT measure for segmentation."""
