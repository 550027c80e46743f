"""Tells transformers about our classes. It is imported as soon as transformers is."""

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .models.families import FAMILIES
from .pipelines.tasks import PIPELINES

for model_type, family in FAMILIES.items():
    AutoConfig.register(model_type, family.model.config_class)
    AutoModel.register(family.model.config_class, family.model)
    AutoProcessor.register(family.model.config_class, family.processor)
for task, pipeline in PIPELINES.items():
    PIPELINE_REGISTRY.register_pipeline(task, pipeline, pt_model=AutoModel, type="text")
