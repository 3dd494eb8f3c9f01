"""A training script for timing: python watched_loop.py MODEL [tensorboard]

It trains for as many steps as each line of its input says, and answers with the seconds that they took.
"""

import sys
import time

import torch
from torch import nn

torch.set_num_threads(1)
torch.manual_seed(0)


def mlp():
    layers = [nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)]
    return nn.Sequential(*layers), torch.randn(64, 64)


def cnn():
    layers = []
    for inputs, outputs in ((3, 16), (16, 32), (32, 64)):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(1024, 10)), torch.randn(30, 3, 32, 32)


def transformer():
    blocks = [nn.TransformerEncoderLayer(128, 4, 512, batch_first=True) for _ in range(6)]
    return nn.Sequential(*blocks, nn.Flatten(), nn.Linear(32 * 128, 10)), torch.randn(16, 32, 128)


def accumulating():
    return cnn()


name, *options = sys.argv[1:]
model, inputs = globals()[name]()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
passes = 4 if name == "accumulating" else 1
writer = None
if options:
    from torch.utils.tensorboard import SummaryWriter

    writer = SummaryWriter("runs")


def log_to_tensorboard(loss, before, step):
    writer.add_scalar("loss", loss.item(), step)
    writer.add_scalar("rate", optimizer.param_groups[0]["lr"], step)
    for (name, weights), earlier in zip(model.named_parameters(), before):
        writer.add_scalar(f"weight/{name}", weights.norm().item(), step)
        writer.add_scalar(f"gradient/{name}", weights.grad.norm().item(), step)
        writer.add_scalar(f"update/{name}", (weights - earlier).norm().item(), step)


step = 0
for line in sys.stdin:
    started = time.perf_counter()
    for _ in range(int(line)):
        step += 1
        optimizer.zero_grad()
        for _ in range(passes):
            loss = nn.functional.cross_entropy(model(inputs), torch.randint(10, (len(inputs),)))
            loss.backward()
        if name == "transformer":
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        before = [weights.detach().clone() for weights in model.parameters()] if writer else []
        optimizer.step()
        if writer:
            log_to_tensorboard(loss, before, step)
    if writer:
        writer.flush()
    print(time.perf_counter() - started, flush=True)
