"""The loops that a user would write."""

import numpy as np
import torch
from torch import nn


def torch_surface(make, steps):
    w = torch.tensor([-1.2, 1.0], dtype=torch.float64, requires_grad=True)
    optimizer = make([w])
    history = []
    for _ in range(steps):
        optimizer.zero_grad()
        loss = (1 - w[0]) ** 2 + 100 * (w[1] - w[0] ** 2) ** 2
        loss.backward()
        history.append((loss.item(), w.tolist()))
        optimizer.step()
    return history


def numpy_sweep(rates, betas, steps=3000):
    found = []
    curvature = np.array([2.0, 20.0])
    for beta in betas:
        for lr in rates:
            w = np.array([8.0, 1.0])
            v = np.zeros(2)
            done = 0
            while done < steps:
                g = curvature * w
                if np.linalg.norm(g) < 1e-8:
                    break
                v = beta * v - lr * g
                w, done = w + v, done + 1
                if np.linalg.norm(w) > 1e6:
                    break
            found.append(done)
    return found


def torch_network(data, hidden, make, epochs, batch_size=None):
    """Records what optiviz does: both losses, both accuracies and each layer's norm."""
    inputs = torch.tensor(data.inputs)
    targets = torch.tensor(data.targets)
    count = data.train_count
    sizes = [inputs.shape[1], *hidden, data.classes]
    history = []
    layers = [nn.Linear(a, b, dtype=inputs.dtype) for a, b in zip(sizes, sizes[1:])]  # noqa: RUF007
    model = nn.Sequential(*[part for layer in layers for part in (layer, nn.ReLU())][:-1])
    optimizer = make(model.parameters())
    for _ in range(epochs):
        for rows in torch.randperm(count).split(batch_size) if batch_size else [slice(count)]:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(inputs[rows]), targets[rows]).backward()
            optimizer.step()
        with torch.no_grad():
            for part in (slice(count), slice(count, None)):
                out = model(inputs[part])
                history.append(nn.functional.cross_entropy(out, targets[part]).item())
                history.append((out.argmax(1) == targets[part]).float().mean().item())
            history.append(
                [(layer.weight.square().sum() + layer.bias.square().sum()).sqrt().item() for layer in layers]
            )
    return history


def numpy_network(data, seed, beta, epochs=150):
    x = data.inputs
    y = data.targets[:, None]
    rng = np.random.default_rng(seed)
    history = []
    params = [rng.normal(0, 6**-0.5, (6, 8)), np.zeros(8), rng.normal(0, 8**-0.5, (8, 1)), np.zeros(1)]
    velocities = [np.zeros_like(p) for p in params]
    w1, b1, w2, b2 = params
    for _ in range(epochs):
        order = rng.permutation(len(x))
        for start in range(0, len(x), 16):
            xb = x[order[start : start + 16]]
            yb = y[order[start : start + 16]]
            h = np.tanh(xb @ w1 + b1)
            delta = 2 * (h @ w2 + b2 - yb) / len(xb)
            back = delta @ w2.T * (1 - h * h)
            for p, v, g in zip(params, velocities, (xb.T @ back, back.sum(0), h.T @ delta, delta.sum(0))):
                if beta:
                    v[:] = beta * v - 0.05 * g
                    p += v
                else:
                    p -= 0.05 * g
        history.append(
            (np.mean((np.tanh(x @ w1 + b1) @ w2 + b2 - y) ** 2), np.sqrt(sum((p * p).sum() for p in params)))
        )
    return history
