"""Classify handwritten digits with a small MLP."""

import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import optiviz

torch.manual_seed(0)
digits = load_digits()
X = torch.tensor(digits.data, dtype=torch.float32) / 16
y = torch.tensor(digits.target)
order = torch.randperm(len(X))
train, val = order[:1400], order[1400:]
loader = DataLoader(TensorDataset(X[train], y[train]), batch_size=64, shuffle=True)

model = nn.Sequential(
    nn.Linear(64, 96),
    nn.ReLU(),
    nn.Dropout(0.2),
    nn.Linear(96, 48),
    nn.ReLU(),
    nn.Linear(48, 10),
)
criterion = nn.CrossEntropyLoss()
optimizer = torch.optim.Adam(model.parameters(), lr=2e-3)

for epoch in range(15):
    model.train()
    for inputs, labels in loader:
        optimizer.zero_grad()
        loss = criterion(model(inputs), labels)
        loss.backward()
        optimizer.step()

    model.eval()
    with torch.no_grad():
        val_loss = criterion(model(X[val]), y[val]).item()
    optiviz.log(val_loss=val_loss)
    print(f"epoch {epoch}: val loss {val_loss:.3f}")
