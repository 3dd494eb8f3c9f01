import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F

SEED = 1
BATCH = 64
rng = np.random.default_rng(SEED)
torch.manual_seed(SEED)

# three interleaved spirals
labels = rng.integers(0, 3, 1500)
r = rng.uniform(0.1, 1, 1500)
theta = labels * 2 * np.pi / 3 + 4 * r + rng.normal(0, 0.15, 1500)
points = np.stack([r * np.sin(theta), r * np.cos(theta)], axis=1) * 2
X, Y = torch.from_numpy(points).float(), torch.from_numpy(labels)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(2, 64)
        self.fc2 = nn.Linear(64, 64)
        self.fc3 = nn.Linear(64, 3)

    def forward(self, x):
        x = F.relu(self.fc1(x))
        x = F.relu(self.fc2(x))
        return self.fc3(x)


net = Net()
opt = torch.optim.SGD(net.parameters(), lr=0.05, momentum=0.9)
for it in range(500):
    idx = rng.integers(0, len(X), BATCH)
    xb, yb = X[idx], Y[idx]
    loss = F.cross_entropy(net(xb), yb)
    net.zero_grad()
    loss.backward()
    opt.step()
    if it % 100 == 0:
        print(it, loss.item())
print("accuracy", (net(X).argmax(1) == Y).float().mean().item())
