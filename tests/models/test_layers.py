import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import build_tokenizer

from hf_disrpt.inference.batching import cut_windows, length_groups
from hf_disrpt.inference.decoding.links import best_tree
from hf_disrpt.inference.decoding.scores import best_tags, calibrated
from hf_disrpt.models.layers.bilstm import read_both_ways
from hf_disrpt.models.layers.calibration import calibration_error, fit_curve
from hf_disrpt.models.layers.crf import BEGIN, INSIDE, OUTSIDE, BioCRF, _ConstrainedChain, crf_loss
from hf_disrpt.models.layers.pooling import place_words, pool_words
from hf_disrpt.models.processing import subwords_of


def random_crf(seed):
    torch.manual_seed(seed)
    crf = BioCRF()
    torch.nn.init.normal_(crf.transitions)
    return crf


def path_scores(crf, emissions):
    """The score of every valid tag sequence."""
    return {
        tags: emissions[range(len(tags)), tags].sum() + crf.transitions[tags[:-1], tags[1:]].sum()
        for tags in itertools.product(range(3), repeat=len(emissions))
        if (OUTSIDE, INSIDE) not in itertools.pairwise((OUTSIDE, *tags))
    }


@pytest.mark.parametrize("seed", range(3))
def test_the_crf_equals_brute_force_whatever_the_padding(seed):
    crf, emissions = random_crf(seed), torch.randn(3, 5, 3)
    rows = [(BEGIN, INSIDE, OUTSIDE), (BEGIN,), ()]
    tags = torch.tensor([[*row, *[-100] * (5 - len(row))] for row in rows])
    paths = [path_scores(crf, emissions[n, : len(row)]) for n, row in enumerate(rows[:2])]
    expected = sum(
        torch.stack([*scores.values()]).logsumexp(0) - scores[row]
        for scores, row in zip(paths, rows, strict=False)
    )
    torch.testing.assert_close(crf_loss(crf, emissions, tags), expected)
    for own, scores, row in zip(emissions.numpy(), paths, rows, strict=False):
        decoded = best_tags(own[: len(row)], crf.transitions.detach().numpy())
        assert tuple(decoded) == max(scores, key=scores.get)


@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.3, 1.0]), st.sampled_from([2, 3]))
def test_decoding_only_the_open_stretches_finds_the_best_path(seed, spread, tags):
    torch.manual_seed(seed)
    emissions, transitions = 4 * torch.randn(3, 40, tags), spread * torch.randn(tags, tags)
    emissions[..., OUTSIDE] += 5
    mask = torch.arange(40) < torch.tensor([[40], [17], [1]])
    whole = _ConstrainedChain(transitions).decode(emissions, mask)
    for own, path in zip(emissions.numpy(), whole, strict=True):
        assert best_tags(own[: len(path)], transitions.numpy()).tolist() == path


def test_rows_stay_apart_where_subword_labels_have_holes():
    crf, emissions = random_crf(0), torch.randn(2, 6, 3)
    tags = torch.tensor([[-100, BEGIN, -100, OUTSIDE, OUTSIDE, -100], [-100, INSIDE, *[-100] * 4]])
    words = crf_loss(crf, emissions[:1, [1, 3, 4]], torch.tensor([[BEGIN, OUTSIDE, OUTSIDE]]))
    stray_as_begin = crf_loss(crf, emissions[1:, [1]], torch.tensor([[BEGIN]]))
    torch.testing.assert_close(crf_loss(crf, emissions, tags), words + stray_as_begin)


def test_long_rows_are_not_cut_inside_a_connective():
    tags = torch.tensor([[OUTSIDE, BEGIN, INSIDE, INSIDE, OUTSIDE]])
    assert crf_loss(random_crf(0), torch.zeros(1, 5, 3), tags, piece=2) < 100


def test_the_crf_never_emits_a_stray_inside():
    emissions = np.array([[0, 0, 1e6], [1e6, 0, 0], [0, -1, 9e5]])
    assert best_tags(emissions, np.zeros((3, 3))).tolist() == [OUTSIDE] * 3


@given(st.integers(1, 500), st.integers(1, 40), st.integers(0, 20))
def test_cores_tile_the_text_and_have_context(length, stride, overlap):
    windows = list(cut_windows(length, stride + overlap, overlap))
    assert [place for _, core in windows for place in core] == list(range(length))
    for window, core in windows:
        assert len(window) <= stride + overlap and 0 <= window.start < window.stop <= length
        assert core.start == 0 or core.start - window.start >= overlap // 2
        assert core.stop == length or window.stop - core.stop >= overlap // 2


@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta"])
@pytest.mark.parametrize("training", [False, True])
def test_every_subword_of_every_word_counts_once(architecture, training):
    tokenizer = build_tokenizer(architecture)
    forms = ["We", "\u200b", "left", "", "\u00ad", tokenizer.sep_token, "x" * 50, *["it"] * 40]
    pieces = subwords_of(tokenizer).split(forms)
    assert all(pieces) and tokenizer.sep_token_id not in pieces[5]
    inputs = subwords_of(tokenizer).windows([forms], window=16, overlap=4, shuffle_cuts=training)
    core = inputs["core_mask"]
    assert core.shape[1] <= 16
    found = zip(
        inputs["subword_words"][core].tolist(), inputs["input_ids"][core].tolist(), strict=True
    )
    assert list(found) == [(n, piece) for n, word in enumerate(pieces) for piece in word]


def test_a_word_is_the_mean_of_its_subwords():
    states = torch.tensor([[1.0], [5.0], [3.0]])
    pooled = place_words(
        pool_words(states, torch.tensor([0, 1, 0])), torch.tensor([[0, 1], [1, -1]])
    )
    assert pooled[..., 0].tolist() == [[2, 5], [5, 0]]


@given(st.integers(1, 40), st.integers(1, 3), st.integers(0, 1000))
def test_any_probabilities_give_one_tree(count, reach, seed):
    torch.manual_seed(seed)
    heads = best_tree(torch.randn(count, 2 * reach + 1).mul(5).softmax(-1).numpy())
    (root,) = set(range(count)) - heads.keys()
    for unit in range(count):
        for _ in range(count):
            unit = heads.get(unit, root)
        assert unit == root


def test_a_cycle_loses_its_weakest_link():
    assert best_tree(np.array([[0, 0.4, 0.6], [0.9, 0, 0.1], [0.8, 0.2, 0]])) == {1: 0, 2: 1}


def test_platt_scaling_finds_a_known_curve():
    torch.manual_seed(0)
    scores = (3 * torch.randn(20_000)).sigmoid()
    right = torch.rand(20_000) < torch.tensor(calibrated(scores.numpy(), [0.5, -1.0]))
    curve = fit_curve(scores, right)
    assert curve == pytest.approx([0.5, -1.0], abs=0.05)
    assert calibration_error(torch.tensor(calibrated(scores.numpy(), curve)), right) < 0.02
    assert calibration_error(scores, right) > 0.15
    assert calibrated(np.array([0.0, 1.0]), curve).tolist() == [0, 1]


@pytest.mark.parametrize("layers", [1, 2])
def test_padded_rows_are_read_both_ways_as_if_alone(layers):
    lstm = torch.nn.LSTM(3, 2, layers, batch_first=True, bidirectional=True)
    rows = torch.randn(3, 5, 3)
    together = read_both_ways(lstm, rows, torch.arange(5) < torch.tensor([[5], [1], [3]]))
    for row, length in enumerate([5, 1, 3]):
        torch.testing.assert_close(together[row, :length], lstm(rows[row, :length])[0])


@torch.no_grad()
def test_a_row_too_long_for_cudnn_is_read_in_windows_to_the_same_effect():
    torch.manual_seed(0)
    lstm, steps = torch.nn.LSTM(2, 2, batch_first=True, bidirectional=True), []
    rows, lengths = torch.randn(2, 66_000, 2), [66_000, 20_000]
    expected = [lstm(row[:length])[0] for row, length in zip(rows, lengths, strict=True)]
    lstm.register_forward_pre_hook(lambda _, given: steps.append(given[0].shape[-2]))
    found = read_both_ways(lstm, rows, torch.arange(66_000) < torch.tensor(lengths)[:, None])
    assert max(steps) <= 65_535 and 20_000 in steps
    torch.testing.assert_close([found[0], found[1, :20_000]], expected)


@given(st.lists(st.integers(0, 50)))
def test_length_groups_hold_each_item_once_within_their_bounds(lengths):
    groups = list(length_groups(lengths, min_ratio=0.5, max_padded_size=40))
    assert sorted(index for group in groups for index in group) == [
        index for index, length in enumerate(lengths) if length
    ]
    for sizes in ([lengths[index] for index in group] for group in groups):
        assert 2 * min(sizes) >= max(sizes) and (len(sizes) == 1 or len(sizes) * max(sizes) <= 40)


def test_short_items_share_a_group_while_its_padding_is_free():
    def groups(free):
        return list(
            length_groups([10, 4, 4, 1], min_ratio=0.5, max_padded_size=99, free_padding=free)
        )

    assert groups(0) == [[0], [1, 2], [3]]
    assert groups(6) == [[0, 1], [2, 3]]
    assert groups(21) == [[0, 1, 2, 3]]
