"""A dropout MLP on the digits, with a validation pass after every epoch."""

import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import optiviz

torch.manual_seed(11)
EPOCHS = 12

X, y = load_digits(return_X_y=True)
X = X / 16
X_train, X_val, y_train, y_val = train_test_split(X, y, test_size=0.25, random_state=3)
train_set = TensorDataset(torch.tensor(X_train).float(), torch.tensor(y_train))
X_val, y_val = torch.tensor(X_val).float(), torch.tensor(y_val)
loader = DataLoader(train_set, batch_size=48, shuffle=True)

model = nn.Sequential(
    nn.Linear(64, 96),
    nn.ReLU(),
    nn.Dropout(0.2),
    nn.Linear(96, 48),
    nn.ReLU(),
    nn.Linear(48, 10),
)
criterion = nn.CrossEntropyLoss()
optimizer = torch.optim.Adam(model.parameters(), lr=2e-3)

for epoch in range(EPOCHS):
    model.train()
    for inputs, labels in loader:
        optimizer.zero_grad()
        loss = criterion(model(inputs), labels)
        loss.backward()
        optimizer.step()

    model.eval()
    with torch.no_grad():
        outputs = model(X_val)
        val_loss = criterion(outputs, y_val).item()
        accuracy = (outputs.argmax(1) == y_val).float().mean().item()
    optiviz.log(val_loss=val_loss)
    print(f"epoch {epoch}: val loss {val_loss:.3f}, accuracy {accuracy:.3f}")
