"""Reads a digit row by row with a transformer encoder."""

import torch
import torch.nn.functional as F
from sklearn.datasets import load_digits
from torch import nn

import optiviz

torch.manual_seed(22)
STEPS, WARMUP = 260, 15
pixels, digits = load_digits(return_X_y=True)
x = torch.tensor(pixels, dtype=torch.float32).view(-1, 8, 8) / 16
y = torch.tensor(digits)
train, val = torch.randperm(len(x)).split(1500)


class Reader(nn.Module):
    def __init__(self, width=24):
        super().__init__()
        self.embed = nn.Linear(8, width)
        self.position = nn.Parameter(torch.randn(8, width) * 0.3)
        layer = nn.TransformerEncoderLayer(width, 2, 48, dropout=0.1, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2)
        self.head = nn.Linear(width, 10)

    def forward(self, rows):
        hidden = self.encoder(self.embed(rows) + self.position)
        return self.head(hidden.mean(1))


model = Reader()
optimizers = [torch.optim.AdamW(model.parameters(), lr=5e-3, weight_decay=0.01)]
schedules = [torch.optim.lr_scheduler.LambdaLR(o, lambda t: min(1.0, (t + 1) / WARMUP)) for o in optimizers]

for step in range(STEPS):
    batch = train[torch.randint(len(train), (24,))]
    loss = F.cross_entropy(model(x[batch]), y[batch])
    model.zero_grad()
    loss.backward()
    for optimizer, schedule in zip(optimizers, schedules):
        optimizer.step()
        schedule.step()
    if step % 20 == 19:
        model.eval()
        with torch.no_grad():
            logits = model(x[val])
        optiviz.log(val_loss=F.cross_entropy(logits, y[val]).item())
        model.train()

print(f"accuracy {(logits.argmax(1) == y[val]).float().mean():.2f}")
