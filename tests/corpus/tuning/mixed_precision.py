"""Mixed-precision training in a small Trainer class."""

import torch
from torch import nn


class Trainer:
    def __init__(self, model):
        self.model = model
        self.optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
        self.scaler = torch.amp.GradScaler("cpu")

    def train_step(self, x, y):
        self.optimizer.zero_grad()
        with torch.autocast("cpu", dtype=torch.float16):
            logits = self.model(x)
            loss = nn.functional.cross_entropy(logits, y)
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimizer)
        nn.utils.clip_grad_norm_(self.model.parameters(), 2.0)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return loss.item()


torch.manual_seed(12)
rule = torch.randn(16, 5)
trainer = Trainer(nn.Sequential(nn.Linear(16, 32), nn.LayerNorm(32), nn.GELU(), nn.Linear(32, 5)))
for step in range(300):
    inputs = torch.randn(32, 16)
    value = trainer.train_step(inputs, (inputs @ rule).argmax(1))
    if step % 50 == 0:
        print(f"{step}: {value:.3f} (scale {trainer.scaler.get_scale():g})")
