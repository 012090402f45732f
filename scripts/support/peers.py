"""The peers' side of scripts/bench. Each function gives seconds."""

from functools import partial
from pathlib import Path
from time import perf_counter
from timeit import repeat


def onnx_runtime(model: Path, sequences: list[list[int]], least_length: int) -> float:
    """The sum of each sequence's best time, on one thread."""
    import numpy
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model / "cnn.onnx", options)
    total = 0.0
    for ids in sequences:
        tokens = numpy.array([ids + [0] * (least_length - len(ids))], dtype=numpy.int64)
        total += min(repeat(partial(session.run, None, {"tokens": tokens}), repeat=5, number=1))
    return total


def ir2vec_seconds(files: list[Path]) -> float:
    import ir2vec

    def embed() -> None:
        for file in files:
            ir2vec.initEmbedding(str(file), "fa", "p").getProgramVector()

    return min(repeat(embed, repeat=3, number=1))


def torch_epoch(rows: list[tuple[list[int], bool]]) -> float:
    """The paper's network, in batches of 32, after one batch to warm up."""
    import torch

    tokens = torch.tensor([(ids + [0] * 4096)[:4096] for ids, _ in rows])
    labels = torch.tensor([[not wins, wins] for _, wins in rows], dtype=torch.float32)
    embedding = torch.nn.Embedding(int(tokens.max()) + 1, 64)
    convolution, dense = torch.nn.Conv1d(64, 64, 32), torch.nn.Linear(64, 2)
    optimiser = torch.optim.Adam(torch.nn.ModuleList([embedding, convolution, dense]).parameters())

    def step(batch: slice) -> None:
        pooled = convolution(embedding(tokens[batch]).transpose(1, 2)).relu().amax(2)
        optimiser.zero_grad()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(dense(pooled), labels[batch])
        torch.autograd.backward(loss)
        optimiser.step()

    step(slice(32))
    start = perf_counter()
    for first in range(0, len(rows), 32):
        step(slice(first, first + 32))
    return perf_counter() - start
