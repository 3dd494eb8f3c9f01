"""Train a teacher, then distil it into a smaller student."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(16)
T, ALPHA = 2.0, 0.7
means = 1.2 * torch.randn(12, 10)


def batches(count, size=64):
    for _ in range(count):
        cluster = torch.randint(12, (size,))
        yield means[cluster] + 0.8 * torch.randn(size, 10), cluster % 4


teacher = nn.Sequential(nn.Linear(10, 96), nn.ReLU(), nn.Dropout(0.1), nn.Linear(96, 4))
teacher_opt = torch.optim.Adam(teacher.parameters(), lr=5e-3)
for x, y in batches(150):
    teacher_opt.zero_grad()
    F.cross_entropy(teacher(x), y).backward()
    teacher_opt.step()
teacher.eval()

student = nn.Sequential(nn.Linear(10, 24), nn.ReLU(), nn.Linear(24, 4))
student_opt = torch.optim.RMSprop(student.parameters(), lr=4e-3)
for x, y in batches(350):
    with torch.no_grad():
        soft_targets = F.softmax(teacher(x) / T, dim=1)
    logits = student(x)
    soft_loss = F.kl_div(F.log_softmax(logits / T, dim=1), soft_targets, reduction="batchmean") * T * T
    loss = ALPHA * soft_loss + (1 - ALPHA) * F.cross_entropy(logits, y)
    student_opt.zero_grad()
    loss.backward()
    student_opt.step()
print("student accuracy", (logits.argmax(1) == y).float().mean().item())
