"""Contrastive learning against a teacher that is a moving average of the student."""

import copy

import torch
import torch.nn.functional as F
from sklearn.datasets import load_digits
from torch import nn

torch.manual_seed(26)
pixels, digits = load_digits(return_X_y=True)
x, y = torch.tensor(pixels, dtype=torch.float32) / 16, torch.tensor(digits)


def augment(batch):
    return batch * (torch.rand_like(batch) > 0.15) + 0.1 * torch.randn_like(batch)


student = nn.Sequential(nn.Linear(64, 64), nn.BatchNorm1d(64), nn.ReLU(), nn.Linear(64, 24))
predictor = nn.Sequential(nn.Linear(24, 48), nn.ReLU(), nn.Linear(48, 24))
teacher = copy.deepcopy(student).requires_grad_(False).eval()
opt = torch.optim.SGD([*student.parameters(), *predictor.parameters()], lr=0.1, momentum=0.9, weight_decay=1e-4)

for _ in range(400):
    batch = x[torch.randint(len(x), (64,))]
    query = F.normalize(predictor(student(augment(batch))), dim=1)
    key = F.normalize(teacher(augment(batch)), dim=1)
    similarity = query @ key.T / 0.15
    loss = F.cross_entropy(similarity, torch.arange(64))
    opt.zero_grad()
    loss.backward()
    opt.step()
    for slow, fast in zip(teacher.state_dict().values(), student.state_dict().values()):
        if slow.is_floating_point():
            slow.lerp_(fast, 0.03)

features = F.normalize(student.eval()(x).detach(), dim=1)
nearest = (features[1300:] @ features[:1300].T).argmax(1)
print(f"nearest-neighbour accuracy {(y[nearest] == y[1300:]).float().mean():.2f}")
