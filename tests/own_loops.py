"""The loops that users write, as oracles. They share only the prepared data with optiviz."""

import copy
import random
from types import SimpleNamespace

import numpy as np
import torch
from torch import nn

from optiviz.engine.network.setup import dataset_for
from optiviz.engine.plan import plan_for


def backward_then_step(optimizer, closure):
    closure()
    optimizer.step()


def step_with_closure(optimizer, closure):
    optimizer.step(closure)


def backward_then_closure(optimizer, closure):
    closure()
    optimizer.step(closure)


def backward_then_loss(optimizer, closure):
    optimizer.step(closure().detach())


def seed_all(seed):
    torch.manual_seed(seed)
    np.random.seed(seed)
    random.seed(seed)


def switch(optimizer, mode):
    if hasattr(optimizer, mode):
        getattr(optimizer, mode)()


def rosenbrock(w):
    return (1 - w[0]) ** 2 + 100 * (w[1] - w[0] ** 2) ** 2


def on_rosenbrock(make, steps, update=backward_then_step, before_step=lambda optimizer, done: None):
    """The positions, from the start."""
    seed_all(0)
    w = nn.Parameter(torch.tensor([-1.2, 1.0], dtype=torch.float64))
    optimizer = make([w])
    path = [w.tolist()]

    @torch.enable_grad()
    def closure():
        optimizer.zero_grad()
        loss = rosenbrock(w)
        loss.backward()
        return loss

    for done in range(steps):
        before_step(optimizer, done)
        switch(optimizer, "train")
        update(optimizer, closure)
        switch(optimizer, "eval")
        path.append(w.tolist())
    return np.array(path)


def trainable(model):
    return [weights for weights in model.parameters() if weights.requires_grad]


def flat_weights(model):
    return torch.cat([weights.detach().flatten() for weights in trainable(model)]).numpy()


def on_network(scenario, build, make, update=backward_then_step, before_epoch=lambda loop, done: None, seed=0):
    """The model and the optimizer, with the weights and the training loss after each epoch, and the passes made."""
    data = dataset_for(plan_for(scenario, 0))
    count = data.train_count
    seed_all(seed)
    model = build()
    inputs = torch.tensor(data.inputs[:count])
    targets = torch.tensor(data.targets[:count])
    if isinstance(next(model.children(), None), nn.Embedding | nn.EmbeddingBag):
        inputs = inputs.long()
    if any(map(nn.parameter.is_lazy, model.parameters())):
        model.eval()
        model(inputs)
    loop = SimpleNamespace(model=model, optimizer=make(trainable(model)), weights=[], losses=[], passes=0)
    order = np.random.default_rng(seed)

    def measure():
        model.eval()
        with torch.no_grad(), torch.random.fork_rng():
            buffers = copy.deepcopy(dict(model.named_buffers()))
            loop.losses.append(nn.functional.cross_entropy(model(inputs.clone()).double(), targets).item())
            model.load_state_dict(buffers, strict=False)
        loop.weights.append(flat_weights(model))

    measure()
    for done in range(scenario.budget):
        before_epoch(loop, done)
        model.train()
        switch(loop.optimizer, "train")
        for rows in torch.tensor(order.permutation(count)).split(scenario.table.batch_size):

            @torch.enable_grad()
            def closure(rows=rows):
                loop.passes += 1
                loop.optimizer.zero_grad()
                loss = nn.functional.cross_entropy(model(inputs[rows]), targets[rows])
                loss.backward()
                return loss

            update(loop.optimizer, closure)
        switch(loop.optimizer, "eval")
        measure()
    return loop
