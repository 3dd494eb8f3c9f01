"""A Wasserstein GAN with a gradient penalty, on a tilted Gaussian."""

import torch
from torch import nn

torch.manual_seed(23)
MEAN, MIX = torch.tensor([2.0, -1.0]), torch.tensor([[0.6, 0.3], [0.0, 0.4]])


def mlp(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, outputs))


def penalty(real, fake):
    between = torch.lerp(real, fake, torch.rand(len(real), 1)).requires_grad_()
    (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return (slope.norm(dim=1) - 1).square().mean()


generator, critic = mlp(4, 2), mlp(2, 1)
opt_g = torch.optim.Adam(generator.parameters(), lr=1e-3, betas=(0.0, 0.9))
opt_c = torch.optim.Adam(critic.parameters(), lr=4e-3, betas=(0.0, 0.9))

for _ in range(200):
    for _ in range(3):
        real = torch.randn(64, 2) @ MIX + MEAN
        fake = generator(torch.randn(64, 4)).detach()
        opt_c.zero_grad()
        (critic(fake).mean() - critic(real).mean() + 0.3 * penalty(real, fake)).backward()
        opt_c.step()
    opt_g.zero_grad()
    (-critic(generator(torch.randn(64, 4))).mean()).backward()
    opt_g.step()

samples = generator(torch.randn(2000, 4)).detach()
print(f"mean error {(samples.mean(0) - MEAN).norm():.2f} covariance error {(samples.T.cov() - MIX.T @ MIX).norm():.2f}")
