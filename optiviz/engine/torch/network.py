"""One run of a network on torch: the built-in network, or the user's own module."""

from contextlib import AbstractContextManager

import torch

from optiviz.arrays import Array, Value
from optiviz.engine import watchdog
from optiviz.engine.network.epochs import EpochStepper, Evaluator
from optiviz.engine.network.evaluator import MlpEvaluator
from optiviz.engine.network.setup import initial_weights, mlp_for
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot
from optiviz.engine.torch.checkpoints import checkpoint, restored
from optiviz.engine.torch.driver import Driver, optimizer_source, surroundings
from optiviz.engine.torch.evaluator import ModuleEvaluator
from optiviz.engine.torch.training import BuiltInNetwork, Network, UsersNetwork, backpropagate, batch_index
from optiviz.engine.torch.users_model import users_model
from optiviz.optimizers.torch.adapter import flat
from optiviz.optimizers.torch.side_effects import GlobalRandomness
from optiviz.problems.network.torch_models import layer_slices, trainable
from optiviz.scenario.runs import Phase


class TorchNetworkStepper(EpochStepper):
    network: Network

    def __init__(self, plan: Plan) -> None:
        self.randomness = GlobalRandomness(plan.seed + plan.lanes[0])
        self.is_built_in = plan.network.model is None
        with surroundings(plan, self.randomness):
            if self.is_built_in:
                super().__init__(plan)
                self._use_built_in_network()
            else:
                model, plan, self.inputs = users_model(plan)
                super().__init__(plan)
                self.network = UsersNetwork(model)
                self.layers = layer_slices(model)
        self.targets = torch.from_numpy(self.data.targets)
        self.smallest_batch = self.network.smallest_batch

    def _use_built_in_network(self) -> None:
        mlp = mlp_for(self.plan)
        weights = initial_weights(self.plan, self.plan.lanes[0])
        self.network = BuiltInNetwork(mlp.sizes, self.plan.network.activation, weights)
        self.layers = mlp.layers
        self.inputs = torch.from_numpy(self.data.inputs)

    def active(self) -> AbstractContextManager[None]:
        return surroundings(self.plan, self.randomness)

    def begin(self) -> Array:
        model = self.network.model
        self.driver = Driver(self.plan, optimizer_source(self.plan), trainable(model), model)
        partner = self.driver.adapter.partner
        if partner:
            self.about = self.about._replace(remarks=(partner.remark, *self.about.remarks))
        return super().begin()

    def advance(self, until: int, watch: int | None = None) -> Array:
        row = super().advance(until, watch)
        self.driver.conclude(self.outcomes[0])
        return row

    def begin_epoch(self, phase: Phase) -> None:
        self.network.begin_epoch(phase.dropout if phase.sets_dropout else None)

    def update(self, phase: Phase, rows: Array | None, watch: bool) -> Value:
        randomness = self.progress.randomness
        params = self.driver.params
        batch = batch_index(rows, self.data.train_count)
        forward = self.network.forward_pass(self.inputs[batch], randomness)
        targets = self.targets[batch]
        draws = None
        if phase.noise:
            (draws,) = randomness.draws(sum(weights.numel() for weights in params))

        def backward() -> torch.Tensor:
            return backpropagate(forward(), targets, self.loss, params, phase.l2)

        done = self.schedule_count(phase)
        if watch:
            t = self.progress.updates
            with_state = self.listener is None
            self.watched = self.driver.watched_update(t, done, phase, backward, draws, with_state)
            rate = self.watched.lr
        else:
            rate = self.driver.update(done, phase, backward, draws)
        self.progress.evaluations = self.driver.evaluations
        return rate

    def outputs(self) -> Array:
        self.driver.rest()
        if not self.is_built_in:  # a pass over all rows outlasts an update
            seconds = self.driver.seconds_allowed
            watchdog.allow(max(seconds, watchdog.LOADING_SECONDS) if seconds else 0.0)
        return self.network.outputs(self.inputs)[None]

    def all_weights(self) -> Array:
        self.driver.rest()
        return flat(self.driver.params)[None]

    def evaluator(self) -> Evaluator:
        if self.is_built_in:
            return MlpEvaluator(self.plan)
        return ModuleEvaluator(self.plan, self.network.model, self.inputs, self.targets)

    def save(self) -> Snapshot | None:
        return checkpoint((self.driver, self.done, self.network, self.progress))

    def restore(self, snapshot: Snapshot) -> None:
        self.driver, self.done, self.network, self.progress = restored(snapshot, self.randomness)
        self.outcomes = [None]
