"""The training loop of a script."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from optiviz.arrays import Array
from optiviz.engine.network.batches import batches
from optiviz.engine.network.randomness import Randomness
from optiviz.engine.network.scores import Scorer
from optiviz.engine.stopping import EpochStop, Limit, Patience
from optiviz.engine.torch.loops import Evaluate
from optiviz.engine.torch.training import Network, UsersNetwork, backpropagate, batch_index, make_ready, try_out
from optiviz.export.script.runtime.data import Data
from optiviz.export.script.runtime.optimizers import MakeOptimizer
from optiviz.export.script.runtime.phases import Phase, Treatment, phase_after
from optiviz.optimizers.torch.adapter import flat
from optiviz.optimizers.torch.side_effects import GlobalRandomness
from optiviz.problems.network.losses import Loss
from optiviz.problems.network.torch_models import gradients_of, make_dense, set_gradients, trainable
from optiviz.record.outcome import Outcome

# Adds a stage to one batch's backward pass.
Stage = Callable[[Evaluate, "Training", Phase], Evaluate]


@dataclass
class NetworkProblem:
    data: Data
    make_network: Callable[[], Network]  # afresh, so that no run trains another's weights
    loss: Loss
    epochs: int
    seed: int
    batch_seed: int
    limit: Limit


def users_network(model: nn.Module, dtype: torch.dtype, data: Data) -> UsersNetwork:
    make_ready(model, dtype)
    try_out(model, torch.from_numpy(data.inputs))
    return UsersNetwork(model)


class Training:
    def __init__(self, problem: NetworkProblem, make_optimizer: MakeOptimizer, stages: Sequence[Stage]) -> None:
        self.problem = problem
        self.stages = stages
        self.inputs = torch.from_numpy(problem.data.inputs)
        self.targets = torch.from_numpy(problem.data.targets)
        self.train_count = problem.data.train_count
        self.scorer = Scorer(problem.loss, problem.data.targets, self.train_count)
        self.randomness = Randomness(problem.seed, problem.batch_seed, lanes=[0])
        self.network = problem.make_network()
        self.params = trainable(self.network.model)
        self.optimizer = make_optimizer(self.params)
        self.updates = 0

    def update(self, phase: Phase, rows: Array | None) -> None:
        batch = batch_index(rows, self.train_count)
        forward = self.network.forward_pass(self.inputs[batch], self.randomness)

        def backward() -> torch.Tensor:
            return backpropagate(forward(), self.targets[batch], self.problem.loss, self.params, phase.l2)

        for stage in self.stages:
            backward = stage(backward, self, phase)
        self.optimizer.step(backward)
        self.updates += 1

    def run_epoch(self, phase: Phase, done: int) -> None:
        self.network.begin_epoch(phase.dropout)
        self.optimizer.prepare(phase, done)
        for rows in batches(self.train_count, phase.batch_size, self.network.smallest_batch, self.randomness):
            if phase.counts_updates:
                self.optimizer.set_rate(phase, self.updates)
            self.update(phase, rows)
        self.optimizer.rest()

    def measure(self, epoch: int) -> dict[str, float]:
        outputs = self.network.outputs(self.inputs)[None].astype(float)
        (losses,) = self.scorer.losses(outputs).tolist()
        (accuracies,) = self.scorer.accuracies(outputs).tolist()
        figures = {"epoch": epoch, "weight_norm": float(np.linalg.norm(flat(self.params).astype(float)))}
        for part, name in enumerate(self.scorer.loss_names):
            figures[name] = losses[part]
            if self.scorer.accuracy_names:
                figures[self.scorer.accuracy_names[part]] = accuracies[part]
        return figures


def with_dense_gradients(backward: Evaluate, training: Training, phase: Phase) -> Evaluate:
    """A rule's equations are for every weight."""

    def densified() -> torch.Tensor:
        loss = backward()
        make_dense(training.params)
        return loss

    return densified


def with_treatment(treat: Treatment, backward: Evaluate, training: Training, phase: Phase) -> Evaluate:
    """Noise and clipping. Every pass over one batch meets the same noise."""
    if not (phase.noise or phase.clip):
        return backward
    weights = flat(training.params)
    draw = np.zeros_like(weights)
    if phase.noise:
        (draw,) = training.randomness.draws(len(weights)).astype(weights.dtype)

    def treated() -> torch.Tensor:
        loss = backward()
        set_gradients(training.params, treat(flat(gradients_of(training.params)), draw, phase))
        return loss

    return treated


def judge(stop: EpochStop, epoch: int, figures: dict[str, float], patience: Patience | None) -> Outcome | None:
    loss = np.array([figures["loss"]])
    val_loss = np.array([figures.get("val_loss", figures["loss"])])
    weight_norm = np.array([figures["weight_norm"]])
    return stop.ended(epoch, loss, val_loss, weight_norm, patience).get(0)


def train(
    problem: NetworkProblem,
    name: str,
    make_optimizer: MakeOptimizer,
    phases: Sequence[Phase],
    patience: Patience | None = None,
    stages: Sequence[Stage] = (),
) -> None:
    stop = EpochStop(problem.limit, problem.epochs)
    history = []
    with GlobalRandomness(problem.seed).active():
        training = Training(problem, make_optimizer, stages)
        for epoch in range(problem.epochs + 1):
            history.append(training.measure(epoch))
            outcome = judge(stop, epoch, history[epoch], patience)
            if outcome:
                break
            training.run_epoch(phase_after(phases, epoch), epoch)
    assert outcome is not None
    kept = history[outcome.last if outcome.best is None else outcome.best]
    figures = ", ".join(f"{figure} {value}" for figure, value in kept.items())
    print(f"{name}: {outcome.status}, steps {training.updates}, {figures}")
