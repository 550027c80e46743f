"""The connective detector of HITS at DISRPT 2025."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn
from transformers import AutoConfig, PreTrainedConfig, initialization

from ...core.tasks import CONNECTIVES
from ..backbones import encoder_from_config
from ..layers.crf import BioCRF
from ..layers.fusion import FUSIONS, WeightedFusion
from ..layers.losses import cross_entropy, focal_loss
from .processing import DEPENDENCIES, POS_TAGS
from .tagger import Tagger, TaggerConfig


class FusedEncoderCRFForConnectivesConfig(TaggerConfig):
    """The settings of `FusedEncoderCRFForConnectives`. The defaults are the paper's.

    Args:
        encoder_configs: Each backbone's configuration. They are kept as dicts.
        projection_size: If given, each encoder's vectors are first narrowed to this width. The head
            grows with the square of the width, so that makes it far smaller.
        fusion: "concat", "weighted" or "attention".
        fusion_heads: The heads of attention fusion.
        syntax_size: The width of the part-of-speech embeddings, and of the dependency embeddings.
        use_crf: Without the CRF, plain cross-entropy takes the place of its loss.
        loss_weights: For the CRF, focal and label-smoothing losses.
        focal_gamma: How much the focal loss discounts easy words.
        label_smoothing: For the third loss.
        input_dropout: Dropout on the classifier's input.
        head_dropout: Dropout on the syntax and inside the classifier.
    """

    model_type = "discourse-fused-connectives"
    public_names = ("FusedEncoderCRFForConnectives", "DiscourseTaggingProcessor")
    task: ClassVar[str] = CONNECTIVES

    encoder_configs: list[dict] = field(default_factory=lambda: [{"model_type": "bert"}])
    projection_size: int | None = None
    fusion: str = "attention"
    fusion_heads: int = 8
    syntax_size: int = 50
    use_crf: bool = True
    loss_weights: list[float] = field(default_factory=lambda: [0.63, 0.27, 0.10])
    focal_gamma: float = 2.0
    label_smoothing: float = 0.1
    input_dropout: float = 0.3
    head_dropout: float = 0.2

    def __post_init__(self, **kwargs: object) -> None:
        if self.fusion not in FUSIONS:
            raise ValueError(f"fusion is one of {', '.join(FUSIONS)}, not {self.fusion!r}.")
        if len(self.loss_weights) != 3:
            raise ValueError(
                "loss_weights has three numbers: for the CRF, focal and smoothed loss."
            )
        if not self.encoder_configs:
            raise ValueError("The model needs at least one encoder.")
        # A list of configs cannot be serialised. Without a dtype, each follows the whole model's.
        self.encoder_configs = [
            {**(config if isinstance(config, dict) else config.to_dict()), "dtype": None}
            for config in self.encoder_configs
        ]
        super().__post_init__(**kwargs)

    @classmethod
    def for_encoders(cls, encoders: Sequence[PreTrainedConfig], **settings: Any) -> Self:
        return cls(encoder_configs=[encoder.to_dict() for encoder in encoders], **settings)


class FusedEncoderCRFForConnectives(Tagger):
    """Any number of encoders, fused word by word, with syntax, a classifier and a CRF.

    Example:
        >>> backbones = ["FacebookAI/xlm-roberta-base", "google-bert/bert-base-multilingual-cased"]
        >>> model = FusedEncoderCRFForConnectives.from_backbones(backbones, fusion="concat")
        >>> processor = DiscourseTaggingProcessor.from_backbones(backbones)
        >>> model(**processor("We left because it rained.")).logits.shape
        torch.Size([1, 6, 3])
    """

    config: FusedEncoderCRFForConnectivesConfig

    def __init__(self, config: FusedEncoderCRFForConnectivesConfig) -> None:
        super().__init__(config)
        # Each encoder picks its own attention, since not all have the default one.
        asked = {"attn_implementation": "eager"} if config._attn_implementation == "eager" else {}
        configs = [AutoConfig.for_model(**settings | asked) for settings in config.encoder_configs]
        # Not a ModuleList: transformers finds tied weights only in a model's direct children.
        for name, encoder_config in zip(self.encoder_names, configs, strict=True):
            self.add_module(name, encoder_from_config(encoder_config))
        narrow = config.projection_size
        self.projections = nn.ModuleList(
            nn.Linear(c.hidden_size, narrow) if narrow else nn.Identity() for c in configs
        )
        widths = [narrow or c.hidden_size for c in configs]
        self.fusion = FUSIONS[config.fusion](widths, config.fusion_heads)
        width, size = self.fusion.width, config.syntax_size
        self.pos_embeddings = nn.Embedding(len(POS_TAGS), size)
        self.dependency_embeddings = nn.Embedding(len(DEPENDENCIES), size)
        self.syntax = nn.Sequential(
            nn.Dropout(config.head_dropout), nn.Linear(2 * size, 2 * size), nn.ReLU()
        )
        self.hidden = nn.Sequential(
            nn.Dropout(config.input_dropout),
            nn.Linear(width + 2 * size, width),
            nn.GELU(),
            nn.LayerNorm(width),
            nn.Dropout(config.head_dropout),
        )
        self.classifier = nn.Linear(width, len(config.tags))
        self.crf = BioCRF() if config.use_crf else None
        self.post_init()

    @property
    def encoder_names(self) -> list[str]:
        return [f"encoder_{number}" for number in range(len(self.config.encoder_configs))]

    def name_backbones(self, names: Sequence[str]) -> None:
        super().name_backbones(names)
        for settings, name in zip(self.config.encoder_configs, names, strict=True):
            settings["_name_or_path"] = name

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, WeightedFusion):
            initialization.zeros_(module.shares)
        elif isinstance(module, nn.Embedding):
            # Syntax stands beside normalised vectors, and would be lost at the usual scale.
            initialization.normal_(module.weight, std=1.0)
        elif isinstance(module, nn.Linear) and module is self.syntax[1]:
            initialization.kaiming_normal_(module.weight)
            initialization.zeros_(module.bias)
        else:
            super()._init_weights(module)

    def score_rows(self, states: Sequence[Tensor], mask: Tensor, syntax_ids: Tensor) -> Tensor:
        states = [project(own) for project, own in zip(self.projections, states, strict=True)]
        fused = self.fusion(states, mask)
        pos, dependency = syntax_ids.unbind(-1)
        syntax = torch.cat([self.pos_embeddings(pos), self.dependency_embeddings(dependency)], -1)
        return self.classifier(fused + self.hidden(torch.cat([fused, self.syntax(syntax)], -1)))

    def summed_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        # All three are sums over words, so that the weights mean what they say.
        config = self.config
        losses = [
            super().summed_loss(logits, labels),
            focal_loss(logits, labels, config.tag_counts, config.focal_gamma),
            cross_entropy(logits, labels, smoothing=config.label_smoothing),
        ]
        return (torch.stack(losses) * logits.new_tensor(config.loss_weights)).sum()
