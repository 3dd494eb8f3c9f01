"""A sparse mixture of experts under two heads, whose tasks take turns."""

import torch
import torch.nn.functional as F
from sklearn.datasets import load_digits
from torch import nn

torch.manual_seed(30)
TURN = 1
pixels, digits = load_digits(return_X_y=True)
x, y = torch.tensor(pixels, dtype=torch.float32) / 16, torch.tensor(digits)
targets = {"digit": y, "parity": y % 2}
train, test = torch.randperm(len(x)).split(1400)


class Mixture(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Linear(64, 32), nn.LayerNorm(32), nn.Dropout(0.1))
        self.router = nn.Linear(32, 4)
        self.experts = nn.ModuleList(nn.Sequential(nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 32)) for _ in range(4))
        self.heads = nn.ModuleDict({"digit": nn.Linear(32, 10), "parity": nn.Linear(32, 2)})

    def forward(self, inputs, task):
        hidden = self.stem(inputs)
        gates = self.router(hidden).softmax(1)
        weight, choice = gates.max(1)
        mixed = torch.zeros_like(hidden)
        for index in choice.unique().tolist():
            rows = choice == index
            mixed[rows] = weight[rows, None] * self.experts[index](hidden[rows])
        balance = 4 * (gates.mean(0) * F.one_hot(choice, 4).float().mean(0)).sum()
        return self.heads[task](mixed), balance


model = Mixture()
opt = torch.optim.AdamW(model.parameters(), lr=4e-3)

for step in range(320):
    task = "parity" if step // TURN % 2 else "digit"
    batch = train[torch.randint(len(train), (32,))]
    logits, balance = model(x[batch], task)
    loss = F.cross_entropy(logits, targets[task][batch]) + 0.02 * balance
    opt.zero_grad()
    loss.backward()
    opt.step()

model.eval()
for task, wanted in targets.items():
    print(f"{task} {(model(x[test], task)[0].argmax(1) == wanted[test]).float().mean():.2f}")
