"""A recurrent network that forecasts a noisy wave five steps ahead."""

import numpy as np
import torch
from torch import nn

np.random.seed(6)
torch.manual_seed(6)

t = np.arange(1500)
series = np.sin(t * 0.3) + 0.5 * np.sin(t * 0.71) + 0.05 * np.random.randn(len(t))
windows = torch.tensor(np.lib.stride_tricks.sliding_window_view(series, 17).copy(), dtype=torch.float32)


class Forecaster(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.rnn = nn.LSTM(1, hidden, batch_first=True)
        self.out = nn.Linear(hidden, 1)

    def forward(self, past):
        states, _ = self.rnn(past.unsqueeze(-1))
        return self.out(states[:, -1]).squeeze(-1)


model = Forecaster(24)
optimiser = torch.optim.RMSprop(model.parameters(), lr=4e-3)
decay = torch.optim.lr_scheduler.ExponentialLR(optimiser, gamma=0.8)

for epoch in range(8):
    losses = []
    for chunk in windows[torch.randperm(len(windows))].split(48):
        loss = (model(chunk[:, :12]) - chunk[:, -1]).pow(2).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    decay.step()
    print(f"epoch {epoch}  mse {np.mean(losses):.4f}")
