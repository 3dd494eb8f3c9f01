import torch
import torch.nn as nn
import torch.optim as optim
from sklearn.datasets import load_digits

import optiviz

torch.manual_seed(3)
data, target = load_digits(return_X_y=True)
images = torch.tensor(data, dtype=torch.float32).view(-1, 1, 8, 8)
images = (images - images.mean()) / images.std()
labels = torch.tensor(target)
train_idx, test_idx = torch.randperm(len(images)).split(1440)


class ConvNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.block1 = nn.Sequential(nn.Conv2d(1, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(inplace=True))
        self.block2 = nn.Sequential(nn.Conv2d(8, 16, 3, 2, 1), nn.BatchNorm2d(16), nn.ReLU(inplace=True))
        self.classifier = nn.Linear(16 * 4 * 4, 10)

    def forward(self, x):
        x = self.block2(self.block1(x))
        return self.classifier(x.flatten(1))


def train(model, optimizer):
    model.train()
    for batch in train_idx[torch.randperm(len(train_idx))].split(32):
        optimizer.zero_grad()
        loss = criterion(model(images[batch]), labels[batch])
        loss.backward()
        optimizer.step()


@torch.no_grad()
def test(model):
    model.eval()
    output = model(images[test_idx])
    optiviz.log(val_loss=criterion(output, labels[test_idx]).item())
    return (output.argmax(1) == labels[test_idx]).float().mean().item()


model = ConvNet()
criterion = nn.CrossEntropyLoss()
optimizer = optim.SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=5e-4)
scheduler = optim.lr_scheduler.StepLR(optimizer, step_size=2, gamma=0.3)
for epoch in range(1, 7):
    train(model, optimizer)
    scheduler.step()
    print(f"Epoch {epoch}: accuracy {test(model):.1%}")
