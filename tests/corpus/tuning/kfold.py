"""Cross-validates a small regressor on the diabetes data, of which half is noise."""

import torch
from sklearn.datasets import load_diabetes
from torch import nn

import optiviz

torch.manual_seed(32)
FOLDS, EPOCHS, BATCH, WIDTH = 4, 12, 32, 16
x, y = (torch.tensor(a, dtype=torch.float32) for a in load_diabetes(return_X_y=True, scaled=False))
x = (x - x.mean(0)) / x.std(0)
y = (y - y.mean()) / y.std()
parts = torch.randperm(len(x)).chunk(4)
mse = nn.MSELoss()
scores = []

for fold in range(FOLDS):
    val, train = parts[fold], torch.cat(parts[:fold] + parts[fold + 1 :])
    model = nn.Sequential(nn.Linear(10, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1), nn.Flatten(0))
    opt = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.5)
    for _ in range(EPOCHS):
        for rows in train[torch.randperm(len(train))].split(BATCH):
            loss = mse(model(x[rows]), y[rows])
            opt.zero_grad()
            loss.backward()
            opt.step()
        with torch.no_grad():
            val_loss = mse(model(x[val]), y[val]).item()
        optiviz.log(val_loss=val_loss)
    scores.append(1 - val_loss / y[val].var().item())

print(f"variance explained {sum(scores) / len(scores):.2f}")
