"""A binary classifier of tumours, trained by a class that accumulates gradients."""

import torch
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import StandardScaler
from torch import nn


class Trainer:
    def __init__(self, model, accumulate=2):
        self.model = model
        self.accumulate = accumulate
        self.criterion = nn.BCEWithLogitsLoss()
        self.optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3, weight_decay=0.01)

    def fit(self, x, y, epochs):
        self.model.train()
        for _ in range(epochs):
            for i, rows in enumerate(torch.randperm(len(x)).split(24), start=1):
                loss = self.criterion(self.model(x[rows]).float().squeeze(1), y[rows])
                (loss / self.accumulate).backward()
                if i % self.accumulate == 0:
                    self.optimizer.step()
                    self.optimizer.zero_grad()

    def score(self, x, y):
        self.model.eval()
        with torch.no_grad():
            return ((self.model(x).squeeze(1) > 0) == y).float().mean().item()


def block(n_in, n_out):
    return nn.Sequential(nn.Linear(n_in, n_out), nn.BatchNorm1d(n_out), nn.ReLU(), nn.Dropout(0.25))


if __name__ == "__main__":
    torch.manual_seed(13)
    table, labels = load_breast_cancer(return_X_y=True)
    table = StandardScaler().fit_transform(table)
    x, y = torch.tensor(table, dtype=torch.float32), torch.tensor(labels, dtype=torch.float32)
    trainer = Trainer(nn.Sequential(block(30, 32), block(32, 16), nn.Linear(16, 1)))
    trainer.fit(x[:480], y[:480], epochs=18)
    print(f"test accuracy: {trainer.score(x[480:], y[480:]):.3f}")
