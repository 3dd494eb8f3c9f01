"""Two towers that learn to match the upper and lower halves of digits, with a learned temperature."""

import itertools

import torch
import torch.nn.functional as F
from sklearn.datasets import load_digits
from torch import nn

torch.manual_seed(23)
digits = torch.tensor(load_digits().data, dtype=torch.float32) / 8 - 0.6
upper, lower = digits[:, :40], digits[:, 24:]


def tower():
    return nn.Sequential(nn.Linear(40, 64), nn.SiLU(), nn.Linear(64, 16))


top, bottom = tower(), tower()
logit_scale = nn.Parameter(torch.tensor(2.0))
params = itertools.chain(top.parameters(), bottom.parameters(), [logit_scale])
optimizer = torch.optim.AdamW(params, lr=3e-3, weight_decay=0.02)
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda s: min((s + 1) / 25, (300 - s) / 275))
match = torch.arange(48)

for step in range(300):
    rows = torch.randperm(len(digits))[:48]
    a = F.normalize(top(upper[rows]), dim=1)
    b = F.normalize(bottom(lower[rows]), dim=1)
    logits = logit_scale.exp() * a @ b.T
    loss = (F.cross_entropy(logits, match) + F.cross_entropy(logits.T, match)) / 2
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    scheduler.step()
    if step % 50 == 49:
        print(f"step {step} loss {loss.item():.3f} top-1 {(logits.argmax(1) == match).float().mean():.2f}")
