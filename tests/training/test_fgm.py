import json
import subprocess
import sys
from functools import cache, partial

import pytest
import torch
from one_step import KINDS, gradient_of, one_step_trainer
from safetensors.torch import load_file
from samples import ROOT

every_family = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(scope="module")
def gradient_for(backbones, tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps")
    return cache(
        lambda kind, **more: gradient_of(one_step_trainer(backbones, kind, folder, **more))
    )


def assert_same(a, b):
    assert (a - b).norm() < 1e-3 * b.norm()


@every_family
def test_every_frozen_encoder_is_pushed_uphill_by_epsilon(backbones, tmp_path, kind):
    trainer = one_step_trainer(backbones, kind, tmp_path, fgm_epsilon=0.01)
    encoders, losses = trainer.model.get_encoders(), []
    seen = [[] for _ in encoders]
    for encoder, inputs in zip(encoders, seen, strict=True):
        assert not encoder.get_input_embeddings().weight.requires_grad
        encoder.register_forward_pre_hook(
            lambda _, __, given, inputs=inputs: inputs.append(given["inputs_embeds"].detach()),
            with_kwargs=True,
        )
    trainer.model.register_forward_hook(lambda _, __, output: losses.append(output.loss.item()))
    trainer.train()
    clean, perturbed = losses
    assert perturbed > clean
    for inputs in seen:
        half = len(inputs) // 2
        pairs = zip(inputs[:half], inputs[half:], strict=True)
        norms = torch.cat([(after - before).flatten(1).norm(dim=1) for before, after in pairs])
        torch.testing.assert_close(norms, torch.full_like(norms, 0.01), atol=1e-4, rtol=0)
    assert not any(encoder.get_input_embeddings()._forward_hooks for encoder in encoders)


@every_family
def test_accumulation_and_checkpointing_change_nothing(gradient_for, kind):
    gradient = partial(gradient_for, kind)
    plain, adversarial = gradient(), gradient(fgm_epsilon=0.5)
    assert_same(gradient(batch=1, accumulate=4), plain)
    assert_same(gradient(batch=1, accumulate=4, fgm_epsilon=0.5), adversarial)
    assert_same(gradient(fgm_epsilon=0.5, activation_checkpointing=True), adversarial)
    # The two passes are summed, so a perturbation that did nothing would double the gradient.
    assert_same(gradient(fgm_epsilon=1e-9), 2 * plain)
    assert (adversarial - 2 * plain).norm() > 0.01 * plain.norm()


def test_two_processes_give_the_gradient_of_one(backbones, gradient_for, tmp_path):
    script = ROOT / "tests/one_step.py"
    subprocess.run([sys.executable, script, json.dumps(backbones), tmp_path], check=True)
    for kind in KINDS:
        expected = gradient_for(kind, fgm_epsilon=0.5)
        for rank in (0, 1):
            assert_same(load_file(tmp_path / f"{kind}-{rank}-of-2")["gradient"], expected)
