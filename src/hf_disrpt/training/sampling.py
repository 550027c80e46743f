"""An order of examples that keeps optimiser steps, and several processes, equally busy."""

import math
import random
from collections.abc import Callable, Iterator, Sequence

from torch.utils.data import Sampler


class BalancedBatches(Sampler[int]):
    """Shuffles, then deals the examples so that all batches hold about as many words.

    Documents differ a hundredfold in length. With plain shuffling, one process would wait for
    another at each step, and the words of short batches would count for more.

    `parts` has the examples of which an epoch sees only a share, each with that share. The next
    epoch goes on where the last one stopped.
    """

    def __init__(
        self,
        lengths: Sequence[int],
        batch_size: int,
        seed: int,
        epoch: Callable[[], int],
        parts: Sequence[tuple[Sequence[int], float]] = (),
    ) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = lengths, batch_size, seed, epoch
        self.parts = [(random.Random(seed).sample(own, len(own)), share) for own, share in parts]

    def __len__(self) -> int:
        return len(self._examples(0))

    def _examples(self, epoch: int) -> list[int]:
        chosen = sorted(set(range(len(self.lengths))).difference(*(own for own, _ in self.parts)))
        for own, share in self.parts:
            count = math.ceil(share * len(own))
            chosen += [own[(epoch * count + n) % len(own)] for n in range(count)]
        return chosen

    def __iter__(self) -> Iterator[int]:
        order = self._examples(self.epoch())
        random.Random(f"{self.seed}-{self.epoch()}").shuffle(order)
        whole = len(order) - len(order) % self.batch_size
        pool = 8 * self.batch_size
        for start in range(0, whole, pool):
            examples = order[start : min(start + pool, whole)]
            batches: list[list[int]] = [[] for _ in range(len(examples) // self.batch_size)]
            for index in sorted(examples, key=self.lengths.__getitem__, reverse=True):
                with_room = (batch for batch in batches if len(batch) < self.batch_size)
                min(with_room, key=self._words).append(index)
            for batch in sorted(batches, key=self._words):
                yield from batch
        yield from order[whole:]

    def _words(self, batch: list[int]) -> int:
        return sum(self.lengths[index] for index in batch)
