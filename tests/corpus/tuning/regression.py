# Predict a noisy measurement from a table of features.
import numpy as np
import torch

import optiviz

rng = np.random.default_rng(9)
torch.manual_seed(9)
n_train, n_val, noise = 4000, 500, 0.5

features = rng.normal(size=(n_train + n_val, 10))
values = features @ rng.normal(size=10) / 3 + np.abs(features[:, 0]) + noise * rng.normal(size=len(features))
features = (features - features.mean(0)) / features.std(0)
X = torch.as_tensor(features, dtype=torch.float32)
y = torch.as_tensor(values, dtype=torch.float32).unsqueeze(1)

model = torch.nn.Sequential(torch.nn.Linear(10, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1))
mse = torch.nn.MSELoss()
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

for step in range(600):
    rows = torch.randint(n_train, (32,))
    xb, yb = X[rows], y[rows]
    optimizer.zero_grad()
    loss = mse(model(xb), yb)
    loss.backward()
    optimizer.step()
    if step % 25 == 24:
        with torch.no_grad():
            optiviz.log(val_loss=mse(model(X[n_train:]), y[n_train:]).item())
