import torch
from torch.nn import Linear, ReLU, Sequential
from torch.nn.functional import cross_entropy
from torch.optim import SGD

torch.manual_seed(0)
x = torch.randn(2000, 20)
y = (x @ torch.randn(20, 10)).argmax(1)

# 2,000 rows x, in 10 classes y
body = [Linear(20, 64), ReLU()]
net = Sequential(*body, Linear(64, 1000))
opt = SGD(net.parameters(), lr=0.2)
net[2] = Linear(64, 10)
for _epoch in range(10):
    for i in torch.randperm(2000).split(50):
        loss = cross_entropy(net(x[i]), y[i])
        opt.zero_grad()
        loss.backward()
        opt.step()
