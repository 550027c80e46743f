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
        assert all(map(torch.equal, output_and_gradient(layer, states, gradient), exact))
        for ours, theirs in zip(output_and_gradient(layer, states, gradient), exact, strict=True):
            assert 0 < (ours - theirs).norm() < 0.05 * theirs.norm()
        assert torch.equal(layer.eval()(states), exact[0])
    assert torch.equal(layer.train()(states), exact[0])


def loss(folder, **settings):
    backbone = save_backbone(folder / "backbone", initializer_range=0.3)  # so that layers matter
    model, processor = build_parser(backbone, lively=False)
    args = DiscourseTrainingArguments(folder, max_steps=5, **QUIET, **settings)
    lora = LoraConfig(target_modules="all-linear")
    trainer = DiscourseTrainer(
        model, args, processing_class=processor, train_dataset=stories(TREES), peft_config=lora
    )
    result = trainer.train()
    assert not any("forward" in vars(module) for module in model.modules())
    return result.training_loss


def test_training_in_8_bits_follows_training_without(tmp_path):
    ours, exact = loss(tmp_path, int8_products=True), loss(tmp_path)
    assert ours != exact and ours == pytest.approx(exact, rel=0.01)
    recomputed = loss(tmp_path, int8_products=True, activation_checkpointing=True)
    assert recomputed == pytest.approx(ours, rel=1e-3)


def test_compiled_layers_train_as_plain_ones_do(tmp_path):
    graphs = []

    def without_a_compiler(graph, inputs):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    with torch.compiler.set_stance(force_backend=without_a_compiler):
        ours = loss(tmp_path, int8_products=True, compile_layers=True)
    assert any("int8_multiply" in graph.print_readable(False) for graph in graphs)
    assert ours == pytest.approx(loss(tmp_path, int8_products=True), rel=1e-4)
