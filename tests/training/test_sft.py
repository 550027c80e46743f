from functools import partial

import pytest
import torch
from datasets import Dataset
from one_step import gradient_of
from sft_step import ROWS, WEIGHTED, WEIGHTS, sft_trainer, with_column
from trl import SFTTrainer

from hf_disrpt import CurriculumSFTTrainer

same = partial(torch.testing.assert_close, atol=1e-5, rtol=1e-3)


@pytest.fixture
def trainer(language_models, tmp_path):
    return partial(sft_trainer, language_models["gemma2"], tmp_path)


def by_hand(trainer, weights):
    """The gradient of the weighted sum over the loss tokens, from the model's own mean loss."""
    total, tokens = 0, 0
    for row, weight in zip(trainer.train_dataset, weights, strict=True):
        ids, labels = (torch.tensor([row[name]]) for name in ("input_ids", "labels"))
        count = (labels != -100).sum()
        total, tokens = (
            total + weight * count * trainer.model(ids, labels=labels).loss,
            tokens + count,
        )
    gradients = torch.autograd.grad(total / tokens, list(trainer.model.parameters()))
    return torch.cat([gradient.flatten() for gradient in gradients])


def test_weights_of_one_or_none_give_trls_loss(trainer):
    stock = trainer(kind=SFTTrainer)
    expected = gradient_of(stock)
    for rows in (ROWS, with_column(ROWS, "weight", [1.0, None, 1.0, 1.0])):
        ours = trainer(rows)
        same(gradient_of(ours), expected)
        for name in ("loss", "mean_token_accuracy"):
            assert ours.state.log_history[0][name] == pytest.approx(
                stock.state.log_history[0][name]
            )
    assert ours.evaluate(Dataset.from_list(ROWS))["eval_loss"] == pytest.approx(
        stock.evaluate(Dataset.from_list(ROWS))["eval_loss"], rel=1e-3
    )


def test_the_sum_is_divided_by_tokens_however_rows_are_batched(trainer):
    expected = by_hand(trainer(WEIGHTED), WEIGHTS)
    same(gradient_of(trainer(WEIGHTED, activation_checkpointing=True)), expected)
    same(gradient_of(trainer(WEIGHTED, batch=1, accumulate=4)), expected)
    same(
        gradient_of(trainer(WEIGHTED, padding_free=True, max_length=None, pad_to_multiple_of=16)),
        expected,
    )
    same(gradient_of(trainer(Dataset.from_list(WEIGHTED).to_iterable_dataset())), expected)


def test_conversations_and_plain_text_are_weighted_too(trainer):
    chats = [
        {
            "messages": [
                {"role": "user", "content": r["prompt"]},
                {"role": "assistant", "content": r["completion"]},
            ]
        }
        for r in ROWS
    ]
    for rows in (chats, [{"text": row["prompt"]} for row in ROWS]):
        same(
            gradient_of(trainer(with_column(rows, "weight", [2] * 4))),
            2 * gradient_of(trainer(rows)),
        )


def test_a_seq2seq_model(language_models, tmp_path):
    trainer = partial(sft_trainer, language_models["t5"], tmp_path)
    rows = [{"input_ids": [5] * (5 - n), "labels": [*range(6, 7 + n), 1]} for n in range(4)]
    rows = with_column(rows, "weight", WEIGHTS)
    same(gradient_of(trainer(rows, batch=2, accumulate=2)), by_hand(trainer(rows), WEIGHTS))
    with pytest.raises(ValueError, match="seq2seq model needs"):
        trainer([{"text": "we left"}])


@pytest.mark.parametrize(
    "config",
    [
        {"packing": True},
        {"eval_packing": True},
        {"loss_type": "dft"},
        {"label_smoothing_factor": 0.1},
    ],
    ids=str,
)
def test_options_that_lose_the_weights_are_refused(trainer, config):
    with pytest.raises(ValueError, match=next(iter(config))):
        trainer(WEIGHTED, **config)


@pytest.mark.parametrize("weight", [-1.0, float("nan")])
def test_a_bad_weight_is_refused(trainer, weight):
    with pytest.raises(ValueError, match="finite number"):
        trainer(with_column(ROWS, "weight", [1.0, 1.0, 1.0, weight])).train()


def test_the_curriculum_weighs_and_logs_hard_and_easy_rows(trainer):
    rows = with_column(ROWS, "hard", [True, False, False, True])
    curriculum = trainer(rows, CurriculumSFTTrainer, batch=2, accumulate=2)
    same(gradient_of(curriculum), by_hand(trainer(), [1.5, 1, 1, 1.5]))
    for name, kind in [("hard_loss", ROWS[::3]), ("easy_loss", ROWS[1:3])]:
        alone = trainer(kind).train().training_loss
        assert curriculum.state.log_history[0][name] == pytest.approx(alone, rel=1e-4)


def test_a_saved_model_does_not_hold_the_token(trainer, tmp_path):
    trainer(ROWS, hub_token="hf_invented").save_model(tmp_path / "saved")
    assert b"hf_invented" not in (tmp_path / "saved/training_args.bin").read_bytes()


def test_replay_and_order(trainer):
    rows = [{"input_ids": [5, 6 + n], "hard": n % 4 == 0} for n in range(16)]
    options = {"replay_ratio": 0.5, "order": "easy_to_hard"}
    curriculum = trainer(rows, CurriculumSFTTrainer, batch=1, options=options)
    loader, orders = curriculum.get_train_dataloader(), []
    for curriculum.state.epoch in (0.5, 1.0):
        assert [batch["hard"].max().item() for batch in loader] == [0] * 6 + [1] * 4
        orders.append([batch["input_ids"][0, 1].item() for batch in loader])
    assert orders[0] != orders[1] and sorted(orders[0]) == sorted(orders[1])
    with pytest.raises(ValueError, match="column `hard`"):
        trainer(ROWS, CurriculumSFTTrainer)


@pytest.mark.parametrize("config", [{}, {"padding_free": True, "max_length": None}], ids=str)
def test_a_rationale_takes_no_weight_from_the_answers(trainer, config):
    def gradient(rationale, weight):
        ids = [[5, 6, 7, *rationale], [5, 8]]
        masks = [[0, 0, 0] + [1] * len(rationale), [0, 0]]
        rows = [{"input_ids": own, "hard": len(own) > 2} for own in ids]
        rows, options = with_column(rows, "rationale_mask", masks), {"rationale_weight": weight}
        return gradient_of(trainer(rows, CurriculumSFTTrainer, options=options, **config))

    answers, reasons = gradient([], 0), [9, 10, 11, 12]
    same(gradient(reasons, 0), answers)
    same(gradient(reasons, 0.5) - answers, (gradient(reasons, 1) - answers) / 2)
    # Without a weight of their own, they are four of seven tokens.
    same(gradient(reasons, None), gradient(reasons, 1) * 3 / 7)
