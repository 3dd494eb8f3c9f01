"""A one-block character-level GPT, with warm-up and a cosine set by hand."""

import math

import torch
from torch import nn
from torch.nn import functional as F

max_iters, warmup_iters, learning_rate = 220, 20, 6e-3
block_size, batch_size, n_embd = 16, 12, 32
torch.manual_seed(1337)

words = ["the ", "quick ", "brown ", "foxes ", "jumped ", "over ", "sleeping ", "dogs ", "while ", "morning "]
text = "".join(words[i] for i in torch.randint(len(words), (3000,)))
chars = sorted(set(text))
data = torch.tensor([chars.index(c) for c in text])


class GPT(nn.Module):
    def __init__(self):
        super().__init__()
        self.wte = nn.Embedding(len(chars), n_embd)
        self.wpe = nn.Embedding(block_size, n_embd)
        self.ln1, self.ln2 = nn.LayerNorm(n_embd), nn.LayerNorm(n_embd)
        self.qkv, self.proj = nn.Linear(n_embd, 3 * n_embd), nn.Linear(n_embd, n_embd)
        self.mlp = nn.Sequential(nn.Linear(n_embd, 2 * n_embd), nn.GELU(), nn.Linear(2 * n_embd, n_embd))
        self.lm_head = nn.Linear(n_embd, len(chars))
        self.register_buffer("mask", torch.ones(block_size, block_size).tril())

    def forward(self, idx):
        x = self.wte(idx) + self.wpe(torch.arange(block_size))
        q, k, v = self.qkv(self.ln1(x)).chunk(3, dim=-1)
        att = (q @ k.mT / math.sqrt(n_embd)).masked_fill(self.mask == 0, float("-inf"))
        x = x + self.proj(F.softmax(att, dim=-1) @ v)
        x = x + self.mlp(self.ln2(x))
        return self.lm_head(x)


def get_lr(it):
    if it < warmup_iters:
        return learning_rate * (it + 1) / warmup_iters
    progress = (it - warmup_iters) / (max_iters - warmup_iters)
    return learning_rate * 0.5 * (1 + math.cos(math.pi * progress))


model = GPT()
optimizer = torch.optim.AdamW(model.parameters(), lr=learning_rate, betas=(0.9, 0.95), weight_decay=0.1)
for it in range(max_iters):
    for group in optimizer.param_groups:
        group["lr"] = get_lr(it)
    ix = torch.randint(len(data) - block_size - 1, (batch_size, 1)) + torch.arange(block_size)
    logits = model(data[ix])
    loss = F.cross_entropy(logits.flatten(0, 1), data[ix + 1].flatten())
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad(set_to_none=True)
    if it % 20 == 19:
        print(f"iter {it}: loss {loss.item():.3f}")
