import torch
from torch import nn, optim
from torch.nn import functional as F

torch.manual_seed(10)
# 6x6 pictures of one horizontal and one vertical bar
bars = F.one_hot(torch.randint(6, (2, 1280)), 6).float()
data = torch.maximum(bars[0, :, :, None], bars[1, :, None, :]).flatten(1)


class VAE(nn.Module):
    def __init__(self, hidden=64, latent=6):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(36, hidden), nn.ReLU())
        self.fc_mu = nn.Linear(hidden, latent)
        self.fc_logvar = nn.Linear(hidden, latent)
        self.decoder = nn.Sequential(nn.Linear(latent, hidden), nn.ReLU(), nn.Linear(hidden, 36))

    def forward(self, x):
        h = self.encoder(x)
        mu, logvar = self.fc_mu(h), self.fc_logvar(h)
        z = mu + torch.randn_like(mu) * torch.exp(0.5 * logvar)
        return self.decoder(z), mu, logvar


def loss_function(logits, x, mu, logvar):
    recon = F.binary_cross_entropy_with_logits(logits, x, reduction="sum")
    kld = -0.5 * torch.sum(1 + logvar - mu.pow(2) - logvar.exp())
    return recon + 0.5 * kld


model = VAE()
optimizer = optim.Adam(model.parameters(), lr=5e-3)
for epoch in range(20):
    total = 0
    for x in data[torch.randperm(len(data))].split(64):
        optimizer.zero_grad()
        logits, mu, logvar = model(x)
        loss = loss_function(logits, x, mu, logvar)
        loss.backward()
        total += loss.item()
        optimizer.step()
    print(f"====> Epoch: {epoch} Average loss: {total / len(data):.4f}")
