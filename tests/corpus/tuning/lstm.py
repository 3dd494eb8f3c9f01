"""Name the largest token of a sequence."""

import torch
import torch.nn as nn

config = {"vocab": 10, "hidden": 32, "length": 6, "batch": 32, "epochs": 10, "lr": 0.01, "seed": 11}
torch.manual_seed(config["seed"])


class Reader(nn.Module):
    def __init__(self, vocab, hidden):
        super().__init__()
        self.embed = nn.Embedding(vocab, 12)
        self.lstm = nn.LSTM(12, hidden, batch_first=True)
        self.drop = nn.Dropout(0.1)
        self.out = nn.Linear(hidden, vocab)

    def forward(self, tokens):
        states, _ = self.lstm(self.embed(tokens))
        return torch.log_softmax(self.out(self.drop(states[:, -1])), dim=1)


model = Reader(config["vocab"], config["hidden"])
criterion = nn.NLLLoss()
optimizer = torch.optim.Adam(model.parameters(), lr=config["lr"])
scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, gamma=0.8)

for epoch in range(config["epochs"]):
    for _ in range(30):
        tokens = torch.randint(config["vocab"], (config["batch"], config["length"]))
        answer = tokens.max(dim=1).values
        model.zero_grad()
        loss = criterion(model(tokens), answer)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5)
        optimizer.step()
    scheduler.step()
    print("epoch", epoch, "loss", loss.item())
