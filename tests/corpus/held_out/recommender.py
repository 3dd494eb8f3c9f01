"""Matrix factorisation of synthetic ratings."""

import torch
from torch import nn

import optiviz

torch.manual_seed(9)
n_users, n_items, rank = 120, 80, 4
n_train, n_steps = 6000, 400

truth = torch.randn(n_users, 3) @ torch.randn(3, n_items) / 3**0.5
pairs = torch.randperm(n_users * n_items)
users, items = pairs // n_items, pairs % n_items
ratings = truth[users, items] + 0.2 * torch.randn(len(pairs))


class Factors(nn.Module):
    def __init__(self):
        super().__init__()
        self.user = nn.Embedding(n_users, rank)
        self.item = nn.Embedding(n_items, rank)
        for table in (self.user, self.item):
            nn.init.normal_(table.weight, std=0.1)

    def forward(self, u, i):
        return (self.user(u) * self.item(i)).sum(-1)


mf = Factors()
opt = torch.optim.Adam(mf.parameters(), lr=0.02)

for step in range(n_steps):
    b = torch.randint(n_train, (256,))
    loss = nn.functional.mse_loss(mf(users[b], items[b]), ratings[b])
    opt.zero_grad()
    loss.backward()
    opt.step()
    if (step + 1) % 25 == 0:
        with torch.no_grad():
            val = nn.functional.mse_loss(mf(users[-1500:], items[-1500:]), ratings[-1500:]).item()
        optiviz.log(val_loss=val)
        print(f"{step + 1}: val {val:.3f}")
