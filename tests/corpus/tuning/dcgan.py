"""A convolutional GAN that draws zeros."""

import torch
from sklearn.datasets import load_digits
from torch import nn

torch.manual_seed(24)
pixels, digits = load_digits(return_X_y=True)
images = torch.tensor(pixels[digits == 0], dtype=torch.float32).view(-1, 1, 8, 8) / 8 - 1

G = nn.Sequential(
    nn.ConvTranspose2d(8, 16, 4, bias=False),
    nn.BatchNorm2d(16),
    nn.ReLU(),
    nn.ConvTranspose2d(16, 1, 4, 2, 1),
    nn.Tanh(),
)
D = nn.Sequential(
    nn.Conv2d(1, 8, 4, 2, 1),
    nn.LeakyReLU(0.2),
    nn.Conv2d(8, 16, 4, 2, 1, bias=False),
    nn.BatchNorm2d(16),
    nn.LeakyReLU(0.2),
    nn.Conv2d(16, 1, 2),
    nn.Flatten(0),
)
bce = nn.BCEWithLogitsLoss()
opt_g = torch.optim.Adam(G.parameters(), lr=4e-3, betas=(0.5, 0.999))
opt_d = torch.optim.Adam(D.parameters(), lr=1e-3, betas=(0.5, 0.999))
ones, zeros = torch.ones(16), torch.zeros(16)

for _ in range(200):
    D.zero_grad()
    bce(D(images[torch.randint(len(images), (16,))]), ones).backward()
    fake = G(torch.randn(16, 8, 1, 1))
    bce(D(fake.detach()), zeros).backward()
    opt_d.step()
    G.zero_grad()
    bce(D(fake), ones).backward()
    opt_g.step()

drawn = G(torch.randn(256, 8, 1, 1)).detach().flatten(1)
print(f"nearest real image {torch.cdist(drawn, images.flatten(1)).amin(1).mean():.2f} spread {drawn.std(0).mean():.2f}")
