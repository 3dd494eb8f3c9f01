"""A variational autoencoder of the digits."""

import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.nn import functional as F


class VAE(nn.Module):
    def __init__(self, latent=6):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(64, 64), nn.ReLU())
        self.mu = nn.Linear(64, latent)
        self.logvar = nn.Linear(64, latent)
        self.decoder = nn.Sequential(nn.Linear(latent, 64), nn.ReLU(), nn.Linear(64, 64))

    def forward(self, x):
        h = self.encoder(x)
        mu, logvar = self.mu(h), self.logvar(h)
        z = mu + torch.randn_like(mu) * torch.exp(0.5 * logvar)
        return self.decoder(z), mu, logvar


def loss_function(logits, x, mu, logvar):
    reconstruction = F.binary_cross_entropy_with_logits(logits, x, reduction="sum")
    kld = -0.5 * torch.sum(1 + logvar - mu.pow(2) - logvar.exp())
    return (reconstruction + 0.3 * kld) / len(x)


torch.manual_seed(4)
pixels = (torch.tensor(load_digits().data) > 7).float()
vae = VAE()
optimizer = torch.optim.Adam(vae.parameters(), lr=4e-3)

for epoch in range(14):
    total = 0.0
    for batch in pixels[torch.randperm(len(pixels))].split(64):
        optimizer.zero_grad()
        logits, mu, logvar = vae(batch)
        loss = loss_function(logits, batch, mu, logvar)
        loss.backward()
        optimizer.step()
        total += loss.item() * len(batch)
    print(f"====> Epoch: {epoch} Average loss: {total / len(pixels):.3f}")
