"""A transformer encoder that finds the topic of a sequence of tokens."""

from dataclasses import dataclass

import torch
from torch import nn

import optiviz


@dataclass
class Config:
    seed: int = 21
    lr: float = 3e-3
    steps: int = 160
    n_train: int = 4000
    signal: float = 0.5


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(80, 24)
        self.encoder = nn.TransformerEncoderLayer(24, 2, 48, dropout=0.1, batch_first=True)
        self.head = nn.Linear(24, 4)

    def forward(self, tokens):
        hidden = self.encoder(self.embed(tokens))
        return self.head(hidden.mean(dim=1))


def make_data(n):
    topic = torch.randint(4, (n,))
    on_topic = topic[:, None] * 10 + torch.randint(10, (n, 10))
    return torch.where(torch.rand(n, 10) < cfg.signal, on_topic, torch.randint(80, (n, 10))), topic


cfg = Config()
torch.manual_seed(cfg.seed)
tokens, topics = make_data(cfg.n_train)
val_tokens, val_topics = make_data(200)
model = Classifier()
loss_fn = nn.CrossEntropyLoss()
opt = torch.optim.AdamW(model.parameters(), lr=cfg.lr)
sched = torch.optim.lr_scheduler.OneCycleLR(opt, max_lr=cfg.lr, total_steps=cfg.steps)

for step in range(1, cfg.steps + 1):
    rows = torch.randint(cfg.n_train, (24,))
    loss = loss_fn(model(tokens[rows]), topics[rows])
    opt.zero_grad()
    loss.backward()
    opt.step()
    sched.step()
    if step % 20 == 0:
        model.eval()
        with torch.inference_mode():
            val_loss = loss_fn(model(val_tokens), val_topics).item()
        model.train()
        optiviz.log(val_loss=val_loss)
        print(f"step {step} val_loss {val_loss:.3f}")
