"""Low-rank adapters teach a frozen network a shifted task."""

import copy

import torch
from torch import nn

torch.manual_seed(8)


class LoRALinear(nn.Module):
    def __init__(self, base: nn.Linear, rank: int = 4, alpha: float = 8.0) -> None:
        super().__init__()
        self.base = base.requires_grad_(False)
        self.lora_A = nn.Parameter(torch.randn(rank, base.in_features) / base.in_features**0.5)
        self.lora_B = nn.Parameter(torch.zeros(base.out_features, rank))
        self.scaling = alpha / rank

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.base(x) + x @ self.lora_A.T @ self.lora_B.T * self.scaling


model = nn.Sequential(nn.Linear(24, 48), nn.SiLU(), nn.Linear(48, 12))
task = copy.deepcopy(model).requires_grad_(False)
for i in (0, 2):
    rows, cols = task[i].weight.shape
    task[i].weight += 0.15 * torch.randn(rows, 2) @ torch.randn(2, cols)
    model[i] = LoRALinear(model[i])

trainable = [p for name, p in model.named_parameters() if "lora_" in name]
optimizer = torch.optim.AdamW(trainable, lr=5e-3, weight_decay=0.01)
accum_steps = 4

for micro in range(1000):
    x = torch.randn(16, 24)
    y = task(x) + 0.05 * torch.randn(16, 12)
    loss = nn.functional.mse_loss(model(x), y) / accum_steps
    loss.backward()
    if (micro + 1) % accum_steps == 0:
        optimizer.step()
        optimizer.zero_grad()
print("mse", loss.item() * accum_steps)
