import torch
import torch.nn as nn

torch.manual_seed(6)
nz, batch = 4, 64


def sample_real(n):
    return torch.randn(n, 2) @ torch.tensor([[0.6, 0.3], [0.0, 0.4]]) + torch.tensor([2.0, -1.0])


def mlp(n_in, n_out):
    return nn.Sequential(
        nn.Linear(n_in, 32), nn.LeakyReLU(0.2), nn.Linear(32, 32), nn.LeakyReLU(0.2), nn.Linear(32, n_out)
    )


netG, netD = mlp(nz, 2), mlp(2, 1)
optG = torch.optim.Adam(netG.parameters(), lr=1e-3, betas=(0.5, 0.999))
optD = torch.optim.Adam(netD.parameters(), lr=4e-3, betas=(0.5, 0.999))
bce = nn.BCEWithLogitsLoss()
ones, zeros = torch.ones(batch, 1), torch.zeros(batch, 1)

for _ in range(300):
    # discriminator
    netD.zero_grad()
    errD_real = bce(netD(sample_real(batch)), ones)
    errD_real.backward()
    fake = netG(torch.randn(batch, nz))
    errD_fake = bce(netD(fake.detach()), zeros)
    errD_fake.backward()
    optD.step()

    # generator
    netG.zero_grad()
    errG = bce(netD(fake), ones)
    errG.backward()
    optG.step()

samples = netG(torch.randn(2000, nz)).detach()
print("mean", samples.mean(0).numpy().round(2), "std", samples.std(0).numpy().round(2))
