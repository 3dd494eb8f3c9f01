"""Matrix factorisation with sparse embeddings."""

import torch
from torch import nn

import optiviz

torch.manual_seed(15)
N_USERS, N_ITEMS, N_RATINGS, DIM = 200, 120, 16000, 6
taste = torch.randn(N_USERS, 3) @ torch.randn(3, N_ITEMS) / 1.7
users, items = torch.randint(N_USERS, (N_RATINGS + 1000,)), torch.randint(N_ITEMS, (N_RATINGS + 1000,))
ratings = taste[users, items] + 0.3 * torch.randn(len(users))


class MF(nn.Module):
    def __init__(self):
        super().__init__()
        self.user = nn.Embedding(N_USERS, DIM, sparse=True)
        self.item = nn.Embedding(N_ITEMS, DIM, sparse=True)
        nn.init.normal_(self.user.weight, std=0.1)
        nn.init.normal_(self.item.weight, std=0.1)

    def forward(self, u, i):
        return (self.user(u) * self.item(i)).sum(-1)


model = MF()
opt = torch.optim.SparseAdam(model.parameters(), lr=0.03)
for step in range(1, 501):
    b = torch.randint(N_RATINGS, (128,))
    loss = ((model(users[b], items[b]) - ratings[b]) ** 2).mean()
    opt.zero_grad()
    loss.backward()
    opt.step()
    if step % 25 == 0:
        with torch.no_grad():
            error = model(users[N_RATINGS:], items[N_RATINGS:]) - ratings[N_RATINGS:]
        optiviz.log(val_loss=error.square().mean().item())
