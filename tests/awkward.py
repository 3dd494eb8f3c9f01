"""Optimizers and models that a careless driver gets wrong. A script can load this file by itself."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.optim import lr_scheduler


def two_rates(params, lr=0.1):
    return torch.optim.SGD([{"params": params[:2], "lr": lr / 100}, {"params": params[2:]}], lr=lr, momentum=0.5)


def first_frozen(params, lr=0.1):
    return torch.optim.SGD([{"params": params[:2], "lr": 0.0}, {"params": params[2:]}], lr=lr)


def fixed_rates(params):
    return torch.optim.Adam([{"params": params[:2], "lr": 0.001}, {"params": params[2:], "lr": 0.1}])


def tensor_rates(params, lr=0.1):
    rates = torch.tensor(lr / 100, dtype=torch.float64), torch.tensor(lr, dtype=torch.float64)
    return torch.optim.Adam([{"params": params[:2], "lr": rates[0]}, {"params": params[2:], "lr": rates[1]}])


def decayed_matrices(params, weight_decay=0.1, **options):
    matrices = {"params": [p for p in params if p.ndim > 1], "weight_decay": weight_decay}
    return torch.optim.AdamW([matrices, {"params": [p for p in params if p.ndim == 1], "weight_decay": 0}], **options)


def head_rate(params, head=0.1):
    return torch.optim.SGD([{"params": params[:2]}, {"params": params[2:], "lr": head}], lr=0.01)


def hooked_scheduler(params, lr=0.1):
    optimizer = torch.optim.SGD(params, lr=lr)
    scheduler = lr_scheduler.ExponentialLR(optimizer, 0.9)
    optimizer.register_step_post_hook(lambda *_: scheduler.step())
    return optimizer


def two_named_rates(params, lr=0.1, head_lr=0.5):
    return torch.optim.SGD([{"params": params[:2]}, {"params": params[2:], "lr": head_lr}], lr=lr)


def scheduled_by(make_scheduler):
    def make(params, lr=0.04):
        optimizer = torch.optim.SGD(params, lr=lr)
        scheduler = make_scheduler(optimizer)
        optimizer.register_step_post_hook(lambda *_: scheduler.step())
        return optimizer

    return make


warming_up = scheduled_by(lambda optimizer: lr_scheduler.LinearLR(optimizer, 0.25, total_iters=1))
by_a_function = scheduled_by(lambda optimizer: lr_scheduler.LambdaLR(optimizer, lambda done: 1 / (1 + done)))


def sharpness_aware(params, lr=0.05):
    import pytorch_optimizer

    return pytorch_optimizer.SAM(params, torch.optim.SGD, lr=lr)


def looking_ahead(params, lr=0.05):
    import pytorch_optimizer

    return pytorch_optimizer.Lookahead(torch.optim.Adam(params, lr=lr), k=2)


class Descent(torch.optim.Optimizer):
    def __init__(self, params, lr=0.05):
        super().__init__(params, {"lr": lr})

    def weights(self):
        return [p for group in self.param_groups for p in group["params"]]

    def descend(self, scale=1.0):
        for group in self.param_groups:
            for p in group["params"]:
                p.data -= scale * group["lr"] * p.grad

    def step(self, closure=None):
        self.descend()


class HoldsScheduler(Descent):
    def __init__(self, params, lr=0.05):
        super().__init__(params, lr)
        self.scheduler = lr_scheduler.ExponentialLR(self, 0.9)

    def step(self, closure=None):
        self.descend()
        self.scheduler.step()


class DecaysFirst(Descent):
    def step(self, closure=None):
        self.param_groups[0]["lr"] *= 0.9
        self.descend()


class ShakesThenAsks(Descent):
    """Draws and moves before its only gradient."""

    def step(self, closure=None):
        shakes = [0.01 * np.random.rand() * torch.randn_like(p) for p in self.weights()]
        for p, shake in zip(self.weights(), shakes):
            p.data += shake
        closure()
        for p, shake in zip(self.weights(), shakes):
            p.data -= shake
        self.descend()


class ClearsThenAsks(Descent):
    def step(self, closure):
        self.zero_grad(set_to_none=False)
        closure()
        self.descend()


class AsksTwice(Descent):
    def step(self, closure):
        for _ in range(2):
            closure()
            self.descend(0.5)


class LooksThenAsks(Descent):
    def step(self, closure=None):
        assert all(p.grad is not None for p in self.weights())
        if closure is not None:
            closure()
        self.descend()


class TakesTheLoss(Descent):
    def step(self, loss):
        self.descend(float(loss))


class TakesAnEpoch(Descent):
    def step(self, epoch=None):
        self.descend(1 if epoch is None else 1 / epoch)


class KeepsHalfTheGradient(Descent):
    def zero_grad(self, set_to_none=True):
        for p in self.weights():
            if p.grad is not None:
                p.grad *= 0.5


class HoldsViews(Descent):
    def __init__(self, params, lr=0.05):
        super().__init__(params, lr)
        self.views = [p.detach().view(-1) for p in self.weights()]

    def step(self):
        for view, p in zip(self.views, self.weights()):
            view -= self.param_groups[0]["lr"] * p.grad.view(-1)


class ReadsOnce(Descent):
    def __init__(self, params, lr=0.05, gain=1.0, boost=1.0):
        super().__init__(params, lr)
        self.param_groups[0]["gain"] = gain
        self.scale = gain * boost

    def step(self):
        self.descend(self.scale)


class KeepsOptions(Descent):
    def __init__(self, params, **options):
        super().__init__(params)
        self.options = options

    def step(self):
        self.descend(self.options.get("gain", 1))


class PassesOn(torch.optim.AdamW):
    def __init__(self, params, **options):
        super().__init__(params, **options)


class NoBetas(torch.optim.Adam):
    def __init__(self, params, lr=0.01, betas=None):
        super().__init__(params, lr, betas or (0.8, 0.9))


def noisy():
    return nn.Sequential(nn.Linear(2, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.Dropout(0.3), nn.Linear(6, 2))


def lazy():
    return nn.Sequential(nn.LazyLinear(6), nn.LazyBatchNorm1d(), nn.Dropout(0.3), nn.LazyLinear(2))


def tied():
    model = nn.Sequential(nn.Linear(2, 2), nn.Tanh(), nn.Linear(2, 2))
    model[2].weight = model[0].weight
    return model


def in_float64():
    return noisy().double()


def normed():
    return nn.Sequential(nn.utils.weight_norm(nn.Linear(2, 6)), nn.utils.spectral_norm(nn.Linear(6, 2)))


def masked_gradient():
    model = noisy()
    model[0].weight.register_hook(lambda gradient: gradient * torch.tensor([1.0, 0.0]))
    return model


def writes_to_its_input():
    return nn.Sequential(nn.LeakyReLU(0.5, inplace=True), nn.Linear(2, 2))


class FrozenBackbone(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = noisy().requires_grad_(False)
        self.head = nn.Linear(2, 2)
        self.unused = nn.Linear(2, 2)

    def train(self, mode=True):
        super().train(mode)
        self.backbone.eval()

    def forward(self, x):
        return self.head(self.backbone(x))


class Restless(nn.Module):
    """Draws and counts in eval mode too."""

    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(2, 2)
        self.register_buffer("passes", torch.zeros(()))

    def forward(self, x):
        self.passes = self.passes + 1
        return self.linear(functional.dropout(x, 0.2, training=True)) * (1 + 0.01 * self.passes)


class Attending(nn.Module):
    def __init__(self, dropout=0.2):
        super().__init__()
        self.spread = nn.Linear(2, 8)
        self.channels = nn.Dropout1d(dropout)
        self.alpha = nn.AlphaDropout(dropout)
        self.block = nn.TransformerEncoderLayer(4, 2, 4, dropout, "gelu", batch_first=True)
        self.head = nn.Linear(8, 2)

    def forward(self, x):
        tokens = self.alpha(self.channels(self.spread(x).view(-1, 2, 4)))
        return self.head(self.block(tokens).flatten(1))


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.cells = nn.LSTM(1, 2, num_layers=2, dropout=0.2, batch_first=True)

    def forward(self, x):
        return self.cells(x[..., None])[0][:, -1]


def embedding():
    return nn.Sequential(nn.Embedding(7, 3, sparse=True), nn.Flatten(), nn.Linear(6, 2))


def bag():
    return nn.Sequential(nn.EmbeddingBag(7, 2, sparse=True))


MODULE = noisy()
