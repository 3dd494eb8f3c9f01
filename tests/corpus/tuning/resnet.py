"""A tiny ResNet that tells the direction of noisy stripes."""

import math

import torch
import torch.nn.functional as F
from torch import nn

STEPS = 180


def make_batch(n):
    label = torch.randint(6, (n,))
    angle = (label * math.pi / 6).view(n, 1, 1, 1)
    axis = torch.arange(8.0)
    wave = 1.3 * (axis.view(8, 1) * angle.cos() + axis * angle.sin()) + 6.28 * torch.rand(n, 1, 1, 1)
    return wave.sin() + 0.6 * torch.randn(n, 1, 8, 8), label


class BasicBlock(nn.Module):
    def __init__(self, c):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(c, c, 3, padding=1, bias=False), nn.BatchNorm2d(c)
        self.conv2, self.bn2 = nn.Conv2d(c, c, 3, padding=1, bias=False), nn.BatchNorm2d(c)
        self.relu = nn.ReLU(inplace=True)

    def forward(self, x):
        out = self.relu(self.bn1(self.conv1(x)))
        out = self.bn2(self.conv2(out))
        return self.relu(out + x)


class ResNet(nn.Module):
    def __init__(self, c=12):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(1, c, 3, 2, 1, bias=False), nn.BatchNorm2d(c), nn.ReLU())
        self.blocks = nn.Sequential(BasicBlock(c), BasicBlock(c))
        self.fc = nn.Linear(c, 6)

    def forward(self, x):
        return self.fc(self.blocks(self.stem(x)).mean((2, 3)))


def main():
    torch.manual_seed(4)
    model = ResNet()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, weight_decay=1e-4, nesterov=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.1, total_steps=STEPS)
    for step in range(STEPS):
        x, y = make_batch(24)
        loss = F.cross_entropy(model(x), y)
        optimizer.zero_grad(set_to_none=True)
        loss.backward()
        optimizer.step()
        scheduler.step()
        if step % 30 == 0:
            print(step, round(loss.item(), 3))


if __name__ == "__main__":
    main()
