from hf_disrpt.metrics import evaluate_modules


class DisrptSegmentation(evaluate_modules.SegmentationMetric):
    """The official DISRPT measure for segmentation."""
