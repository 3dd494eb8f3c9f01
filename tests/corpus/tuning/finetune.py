"""Adapt a backbone to a new set of classes."""

import torch
from torch import nn

import optiviz

torch.manual_seed(7)
centres = torch.randn(8, 20)


def draw(n):
    y = torch.randint(8, (n,))
    return centres[y] + 1.1 * torch.randn(n, 20), y


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = nn.Sequential(nn.Linear(20, 128), nn.BatchNorm1d(128), nn.ReLU())
        self.neck = nn.Sequential(nn.Linear(128, 96), nn.ReLU())
        self.head = nn.Linear(96, 8)

    def forward(self, x):
        return self.head(self.neck(self.backbone(x)))


model = Classifier()
with torch.no_grad():  # stands in for loading a checkpoint
    for _ in range(30):
        model(draw(128)[0])
for param in model.backbone.parameters():
    param.requires_grad = False

optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=1e-3)
loss_fn = nn.CrossEntropyLoss()
x_train, y_train = draw(2048)
x_val, y_val = draw(512)

for _epoch in range(10):
    model.train()
    for rows in torch.randperm(len(x_train)).split(64):
        loss = loss_fn(model(x_train[rows]), y_train[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    model.eval()
    with torch.inference_mode():
        optiviz.log(val_loss=loss_fn(model(x_val), y_val).item())
