"""A GAN that learns a tilted Gaussian in the plane."""

import torch
from torch import nn

torch.manual_seed(8)
B = 64
mixing, centre = torch.tensor([[0.6, 0.3], [0.0, 0.4]]), torch.tensor([1.5, -1.0])

netG = nn.Sequential(nn.Linear(4, 32), nn.ReLU(), nn.Linear(32, 2))
netD = nn.Sequential(nn.Linear(2, 32), nn.LeakyReLU(0.2), nn.Linear(32, 32), nn.LeakyReLU(0.2), nn.Linear(32, 1))
optG = torch.optim.Adam(netG.parameters(), lr=1e-3, betas=(0.5, 0.999))
optD = torch.optim.Adam(netD.parameters(), lr=3e-3, betas=(0.5, 0.999))
bce = nn.BCEWithLogitsLoss()
ones, zeros = torch.ones(B, 1), torch.zeros(B, 1)

for _ in range(380):
    real = torch.randn(B, 2) @ mixing + centre
    fake = netG(torch.randn(B, 4))

    netD.zero_grad()
    errD_real = bce(netD(real), ones)
    errD_real.backward()
    errD_fake = bce(netD(fake.detach()), zeros)
    errD_fake.backward()
    optD.step()

    netG.zero_grad()
    errG = bce(netD(fake), ones)
    errG.backward()
    optG.step()

with torch.no_grad():
    samples = netG(torch.randn(2000, 4))
print("mean", samples.mean(0).numpy().round(2), "std", samples.std(0).numpy().round(2))
