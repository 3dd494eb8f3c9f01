"""Deep Q-learning on a grid, with a replay buffer and a target network."""

import copy
import random

import torch
import torch.nn.functional as F
from torch import nn

random.seed(25)
torch.manual_seed(25)
SIZE, STEPS, SYNC = 4, 900, 40
GOAL = SIZE * SIZE - 1
codes = torch.eye(SIZE * SIZE)


def move(state, action):
    row, column = divmod(state, SIZE)
    down, right = [(0, 1), (1, 0), (0, -1), (-1, 0)][action]
    return min(max(row + down, 0), SIZE - 1) * SIZE + min(max(column + right, 0), SIZE - 1)


def solved(state):
    for _ in range(2 * SIZE):
        state = move(state, int(online(codes[state]).argmax()))
        if state == GOAL:
            return True
    return False


online = nn.Sequential(nn.Linear(SIZE * SIZE, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 4))
target = copy.deepcopy(online)
optimizer = torch.optim.Adam(online.parameters(), lr=2e-3)
replay, state = [], 0

for step in range(STEPS):
    explore = random.random() < max(0.2, 1 - step / 700)
    action = random.randrange(4) if explore else int(online(codes[state]).argmax())
    after = move(state, action)
    replay.append((state, action, after))
    state = random.randrange(GOAL) if after == GOAL or step % 12 == 0 else after
    if step < 150:
        continue
    s, a, s2 = torch.tensor(random.sample(replay, 32)).T
    with torch.no_grad():
        wanted = torch.where(s2 == GOAL, 1.0, -0.02 + 0.9 * target(codes[s2]).amax(1))
    loss = F.smooth_l1_loss(online(codes[s]).gather(1, a[:, None]).squeeze(1), wanted)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % SYNC == 0:
        target.load_state_dict(online.state_dict())

print(f"solved from {sum(solved(s) for s in range(GOAL))} of {GOAL} squares")
