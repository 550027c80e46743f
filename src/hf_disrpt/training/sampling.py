"""An order of examples that keeps several processes equally busy."""

import random
from collections.abc import Callable, Iterator, Sequence

from torch.utils.data import Sampler


class BalancedBatches(Sampler[int]):
    """Shuffles, then deals the examples so that all batches hold about as many words.

    Documents differ a hundredfold in length. With plain shuffling, one process would wait for
    another at each step, and the words of short batches would count for more.
    """

    def __init__(self, lengths: Sequence[int], batch_size: int, seed: Callable[[], str]) -> None:
        self.lengths, self.batch_size, self.seed = lengths, batch_size, seed

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        order = list(range(len(self)))
        random.Random(self.seed()).shuffle(order)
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
