"""What the panels should show, worked out with none of optiviz's arithmetic."""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

import optiviz


def descent(function, start, steps, optimizer=torch.optim.SGD, **settings):
    """The positions from the start on, as (coordinates, steps + 1)."""
    position = torch.tensor(start, dtype=torch.float64, requires_grad=True)
    stepper = optimizer([position], **settings)
    path = [position.tolist()]
    for _ in range(steps):
        stepper.zero_grad()
        function(*position).backward()
        stepper.step()
        path.append(position.tolist())
    return np.array(path).T


def top_curvature(function, position):
    """Of a function of one vector."""
    hessian = torch.autograd.functional.hessian(function, torch.tensor(position), vectorize=True)
    return np.linalg.eigvalsh(hessian.numpy()).max()


def early_stop(losses, patience):
    """The first epoch that comes this many after the lowest loss so far."""
    return next(epoch for epoch in range(len(losses)) if epoch - losses[: epoch + 1].argmin() == patience)


class Update(NamedTuple):
    before: np.ndarray
    gradient: np.ndarray  # of the batch's loss alone
    after: np.ndarray
    state: dict[str, np.ndarray]  # the optimizer's, afterwards


class Network:
    """A scenario's data, and its network as a function of one flat vector. Only the start comes from optiviz."""

    def __init__(self, content, seed=0):
        results = optiviz.run(optiviz.build(content, runs=["sgd"], epochs=1))
        self.content = content
        self.seed = seed
        self.train = results.data.train
        self.validation = results.data.validation
        self.has_classes = bool(results.data.labels)
        parameters = list(results[0].model_at(0, seed).parameters())
        self.start = torch.nn.utils.parameters_to_vector(parameters).detach().numpy()
        self._shapes = [parameter.shape for parameter in parameters]

    def _layers(self, weights):
        """Each as its matrix and its biases."""
        parts = torch.as_tensor(weights).split([shape.numel() for shape in self._shapes])
        parts = [part.reshape(shape) for part, shape in zip(parts, self._shapes)]
        return list(zip(parts[::2], parts[1::2]))

    def by_layer(self, values):
        return [np.append(matrix.numpy(), biases.numpy()) for matrix, biases in self._layers(values)]

    def norms(self, values):
        return np.array([np.linalg.norm(layer) for layer in self.by_layer(values)])

    def outputs(self, weights, inputs):
        *hidden, last = self._layers(weights)
        values = torch.as_tensor(inputs)
        for layer in hidden:
            values = torch.tanh(functional.linear(values, *layer))
        return functional.linear(values, *last)

    def loss(self, weights, rows):
        inputs, targets = rows
        outputs = self.outputs(weights, inputs)
        if self.has_classes:
            return functional.cross_entropy(outputs, torch.as_tensor(targets).long())
        return functional.mse_loss(outputs.ravel(), torch.as_tensor(targets))

    def losses(self, path, rows):
        return np.array([self.loss(weights, rows).item() for weights in path])

    def accuracies(self, path, rows):
        inputs, targets = rows
        return np.array([np.mean(self.outputs(weights, inputs).numpy().argmax(axis=1) == targets) for weights in path])

    def updates(self, optimizer, l2=0.0, batch_size=None, **settings):
        """A plain training loop. Returns a list of updates for each epoch."""
        weights = torch.tensor(self.start, requires_grad=True)
        stepper = optimizer([weights], **settings)
        inputs, targets = self.train
        batch_size = batch_size or self.content["batch_size"]
        shuffler = np.random.default_rng(self.seed)

        def update_on(rows):
            before = _copy(weights)
            (gradient,) = torch.autograd.grad(self.loss(weights, (inputs[rows], targets[rows])), weights)
            weights.grad = gradient + l2 * weights.detach()
            stepper.step()
            state = {name: _copy(value) for name, value in stepper.state[weights].items() if value is not None}
            return Update(before, gradient.numpy(), _copy(weights), state)

        epochs = []
        for _ in range(self.content["epochs"]):
            order = shuffler.permutation(len(inputs))
            epochs.append([update_on(order[first : first + batch_size]) for first in range(0, len(order), batch_size)])
        return epochs

    def path(self, optimizer, **settings):
        """The weights at the start and after each epoch."""
        return np.array([self.start, *(epoch[-1].after for epoch in self.updates(optimizer, **settings))])


def _copy(tensor):
    return tensor.detach().numpy().copy()
