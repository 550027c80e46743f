import pytest
import torch
from peft import LoraConfig
from samples import TREES, stories
from tiny import QUIET, build_parser, save_backbone

from hf_disrpt import DiscourseTrainer, DiscourseTrainingArguments
from hf_disrpt.training.int8 import int8_products


def output_and_gradient(layer, states, gradient):
    states = states.clone().requires_grad_()
    output = layer(states)
    output.backward(gradient)
    return output.detach(), states.grad


@pytest.mark.parametrize("bias", [True, False])
def test_both_passes_are_close_to_the_exact_ones_despite_a_large_column(bias):
    torch.manual_seed(0)
    layer = torch.nn.Sequential(torch.nn.Linear(64, 48, bias)).requires_grad_(False)
    layer[0].weight[:, 3] /= 100
    states, gradient = torch.randn(2, 9, 64), torch.randn(2, 9, 48)
    states[..., 3] *= 100
    gradient[1, 5:] = 0  # as padding has
    exact = output_and_gradient(layer, states, gradient)
    with int8_products(layer):
        for ours, theirs in zip(output_and_gradient(layer, states, gradient), exact, strict=True):
            assert 0 < (ours - theirs).norm() < 0.05 * theirs.norm()
        assert torch.equal(layer.eval()(states), exact[0])
    assert torch.equal(layer.train()(states), exact[0])


def test_training_in_8_bits_follows_training_without(tmp_path):
    backbone = save_backbone(tmp_path / "backbone", initializer_range=0.3)  # so that layers matter

    def loss(**settings):
        model, processor = build_parser(backbone, lively=False)
        args = DiscourseTrainingArguments(tmp_path, max_steps=5, **QUIET, **settings)
        lora = LoraConfig(target_modules="all-linear")
        trainer = DiscourseTrainer(
            model, args, processing_class=processor, train_dataset=stories(TREES), peft_config=lora
        )
        return trainer.train().training_loss

    ours, exact = loss(int8_products=True), loss()
    assert ours != exact and ours == pytest.approx(exact, rel=0.01)
