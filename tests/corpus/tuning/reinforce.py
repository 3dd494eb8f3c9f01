"""REINFORCE on a contextual bandit."""

import torch
import torch.nn as nn
from torch.distributions import Categorical

torch.manual_seed(14)
payoff = torch.randn(6, 4) / 2


class Agent(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(6, 32), nn.Tanh())
        self.action_head = nn.Linear(32, 4)

    def forward(self, state):
        return Categorical(probs=torch.softmax(self.action_head(self.body(state)), dim=-1))


agent = Agent()
optimizer = torch.optim.Adam(agent.parameters(), lr=5e-3)
running = 0.0
for _episode in range(400):
    state = torch.randn(48, 6)
    dist = agent(state)
    action = dist.sample()
    reward = (state @ payoff).gather(1, action[:, None]).squeeze(1) + 0.3 * torch.randn(48)
    advantage = (reward - reward.mean()) / (reward.std() + 1e-8)
    loss = -(dist.log_prob(action) * advantage).mean() - 0.01 * dist.entropy().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    running = 0.95 * running + 0.05 * reward.mean().item()
print(f"average reward {running:.2f}")
