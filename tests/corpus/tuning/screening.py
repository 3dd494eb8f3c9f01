"""Tells the rare nines from the other digits."""

import torch
from sklearn.datasets import load_digits
from torch import nn

import optiviz

torch.manual_seed(21)
EPOCHS, BATCH, WIDTH = 14, 64, 48
pixels, digits = load_digits(return_X_y=True)
x = torch.tensor(pixels, dtype=torch.float32) / 16
y = torch.tensor(digits == 9).long()
order = torch.randperm(len(x))
train, val = order[:1282], order[1282:]

net = nn.Sequential(nn.Linear(64, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 2))
criterion = nn.CrossEntropyLoss(weight=torch.tensor([1.0, 9.0]))
opt = torch.optim.Adam(net.parameters(), lr=3e-3)
plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(opt, factor=0.3, patience=4)

for _ in range(EPOCHS):
    net.train()
    for rows in train[torch.randperm(len(train))].split(BATCH):
        opt.zero_grad()
        loss = criterion(net(x[rows]), y[rows])
        loss.backward()
        opt.step()
    net.eval()
    with torch.no_grad():
        scores = net(x[val])
        val_loss = criterion(scores, y[val]).item()
    optiviz.log(val_loss=val_loss)
    plateau.step(val_loss)

right = (scores.argmax(1) == y[val]).float()
print(f"recall {right[y[val] == 1].mean():.2f} specificity {right[y[val] == 0].mean():.2f}")
