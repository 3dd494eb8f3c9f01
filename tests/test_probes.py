"""Faults in how a script is put together, and their innocent look-alikes. No probe may change a bit."""

import gc
import io
import weakref
from collections import OrderedDict

import pytest
import torch
from pytest import approx
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

import optiviz
from optiviz.recorder.training.names import live
from optiviz.sources.opening import open_logged

STEPS = 30


class Net(nn.Module):
    def __init__(self, forward=None):
        super().__init__()
        self.body = nn.Linear(4, 16)
        self.norm = nn.BatchNorm1d(16)
        self.drop = nn.Dropout(0.1)
        self.spare = nn.Linear(16, 3)
        self.branch = nn.Linear(16, 16)
        self.head = nn.Linear(16, 3)
        self.rest = forward or Net.plainly

    def plainly(self, hidden):
        return self.head(hidden + self.branch(hidden))

    def forward(self, inputs):
        return self.rest(self, self.drop(F.relu(self.norm(self.body(inputs)))))


def batch(rows=32):
    inputs = torch.randn(rows, 4)
    return inputs, inputs[:, :3].argmax(1)


def loss_of(model):
    inputs, labels = batch()
    return F.cross_entropy(model(inputs), labels)


def train(model, parameters=None, clear=None, before=lambda step: None, loss=loss_of):
    optimizer = torch.optim.Adam(parameters or model.parameters(), lr=0.02)
    for step in range(1, STEPS + 1):
        before(step)
        (clear or optimizer.zero_grad)()
        loss(model).backward()
        optimizer.step()
    return model


def recorded(script):
    torch.manual_seed(0)
    plain = script().state_dict()
    torch.manual_seed(0)
    with optiviz.recording("run.optiviz", overwrite=True):
        watched = script().state_dict()
    torch.testing.assert_close(plain, watched, rtol=0, atol=0, equal_nan=True)
    assert not nn.modules.module._global_forward_pre_hooks
    source = open_logged(["run.optiviz"])
    assert source.facts(0) == []
    return source


def found(script):
    source = recorded(script)
    return [(each.kind, each.step, each.where) for index in range(len(source.runs)) for each in source.findings(index)]


def with_model(use, forward=None):
    def script():
        model = Net(forward)
        use(model)
        return model

    return script


def zero_the_data(model):
    for weights in model.parameters():
        if weights.grad is not None:
            weights.grad.data.zero_()


def by_hand(model, clears=True, passes=1):
    for _ in range(STEPS):
        for _ in range(passes):
            loss_of(model).backward()
        for weights in model.parameters():
            if weights.grad is not None:
                weights.data -= 0.02 * weights.grad
        if clears:
            zero_the_data(model)


def in_order(model, *calls):
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    actions = {"clear": optimizer.zero_grad, "step": optimizer.step, "back": lambda: loss_of(model).backward()}
    for call in calls * STEPS:
        actions[call]()


def with_a_teacher(model, teacher):
    train(model, loss=lambda model: F.mse_loss(model(inputs := batch()[0]), teacher(inputs)))


def attack_in_eval(model):
    def attack(step):
        loss_of(model.eval()).backward()
        model.train()

    train(model, before=attack)


def head_by_hand(model):
    def update(step):
        if step > 1:
            model.head.weight.data -= 0.1 * model.head.weight.grad
            model.head.bias.data -= 0.1 * model.head.bias.grad

    train(
        model, [*model.body.parameters(), *model.norm.parameters(), *model.branch.parameters()], model.zero_grad, update
    )


def all_but_the_head(model):
    return [weights for name, weights in model.named_parameters() if not name.startswith("head")]


def spare_first(net, hidden):
    net.spare(hidden)
    return net.head(hidden)


def spare_last(net, hidden):
    outputs = net.plainly(hidden)
    net.spare(hidden)
    return outputs


def with_a_new_model(model):
    """As in a second fold, for which the optimizer is not made anew."""
    models = [model]
    train(model, before=lambda step: step == 17 and models.append(Net()), loss=lambda _: loss_of(models[-1]))


INNOCENT = {
    "a head that never runs": with_model(train),
    "a head that runs first, unused": with_model(train, spare_first),
    "a head that runs last, unused": with_model(train, spare_last),
    "zeroing through .data": with_model(lambda model: train(model, clear=lambda: zero_the_data(model))),
    "accumulation": with_model(lambda model: in_order(model, "back", "back", "back", "step", "clear")),
    "updates by hand": with_model(by_hand),
    "accumulation by hand": with_model(lambda model: by_hand(model, passes=5)),
    "a frozen layer": with_model(lambda model: (model.body.requires_grad_(False), train(model))),
    "frozen batch norm": with_model(lambda model: (model.norm.eval(), train(model))),
    "a teacher in eval mode": with_model(lambda model: with_a_teacher(model, Net().eval())),
    "an attack in eval mode": with_model(attack_in_eval),
    "a head that is updated by hand": with_model(head_by_hand),
    "a head trained earlier": with_model(lambda model: (train(model), train(model, all_but_the_head(model)))),
    "log_softmax before the loss": with_model(train, lambda net, hidden: net.head(hidden).log_softmax(1)),
    "a softmax inside": with_model(train, lambda net, hidden: net.head(hidden * net.branch(hidden).softmax(1))),
    "a checkpoint, which must not run twice": with_model(
        lambda model: train(model, loss=lambda model: checkpoint(loss_of, model, use_reentrant=False))
    ),
    "pickling while a probe listens": with_model(
        lambda model: train(model, before=lambda step: torch.save(model, io.BytesIO()))
    ),
}
FAULTY = {
    "no zero_grad": (with_model(lambda model: train(model, clear=lambda: None)), ("stale_gradients", 2, "")),
    "zero_grad of a part": (
        with_model(lambda model: train(model, clear=lambda: [model.body.zero_grad(), model.norm.zero_grad()])),
        ("stale_gradients", 2, "branch"),
    ),
    "zero_grad only at first": (
        with_model(lambda model: train(model, clear=lambda: None, before=lambda step: step < 17 and model.zero_grad())),
        ("stale_gradients", 17, ""),
    ),
    "no zeroing by hand": (with_model(lambda model: by_hand(model, clears=False)), ("stale_gradients", 2, "")),
    "a head left out": (
        with_model(lambda model: train(model, all_but_the_head(model))),
        ("not_in_optimizer", 1, "head"),
    ),
    "another model's parameters": (
        with_model(lambda model: train(model, list(Net().parameters()))),
        ("not_in_optimizer", 1, "body"),
    ),
    "a new model, later": (with_model(with_a_new_model), ("not_in_optimizer", 17, "body")),
    "a second model of the same shape": (
        with_model(lambda model: with_a_teacher(model, nn.Sequential(OrderedDict(body=nn.Linear(4, 3))))),
        ("not_in_optimizer", 1, "Sequential.body"),
    ),
    "no step": (with_model(lambda model: in_order(model, "clear", "back")), ("not_in_optimizer", 1, "")),
    "no backward": (with_model(lambda model: in_order(model, "clear", "step")), ("no_gradient", 1, "")),
    "zero_grad too late": (with_model(lambda model: in_order(model, "back", "clear", "step")), ("no_gradient", 1, "")),
    "a detached body": (with_model(train, lambda net, hidden: net.head(hidden.detach())), ("no_gradient", 1, "body")),
    "a detached branch": (
        with_model(train, lambda net, hidden: net.head(hidden + net.branch(hidden).detach())),
        ("no_gradient", 1, "branch"),
    ),
    "rounding": (with_model(train, lambda net, hidden: net.head(hidden).round()), ("no_gradient", 1, "head")),
    "a softmax before the loss": (
        with_model(train, lambda net, hidden: net.head(hidden).softmax(1)[None].view(-1, 3)),
        ("double_softmax", 1, "head"),
    ),
    "eval after validating": (
        with_model(lambda model: train(model, before=lambda step: step == 18 and model.eval())),
        ("eval_mode", 18, "norm"),
    ),
}


@pytest.mark.parametrize("name", INNOCENT)
def test_what_only_looks_like_a_fault_is_passed_in_silence(name):
    assert found(INNOCENT[name]) == []


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_named_with_its_step_and_its_place(name):
    script, wanted = FAULTY[name]
    assert found(script)[:1] == [wanted]


def poisoned(part):
    calls = iter(range(1, STEPS + 1))

    def loss(model):
        inputs, _ = batch()
        targets = inputs[:, :3].clone()
        is_now = next(calls) == 20
        if is_now and part in ("input", "targets"):
            {"input": inputs, "targets": targets}[part][3, 1] = torch.nan
        hidden = model.body(inputs)
        hidden = (hidden.abs() - 9 * (is_now and part == "layer")).add(1).log()
        outputs = model.head(hidden)
        slope = (outputs * 0).abs().sqrt().sum() if is_now and part == "slope" else 0
        return F.mse_loss(outputs, targets) + slope

    return loss


@pytest.mark.parametrize(
    ("part", "where", "words"),
    [
        ("input", "body", "it came in with the input of body"),
        ("targets", "", "it came in with the targets"),
        ("layer", "head", "it first shows just before head, at a log"),
        (
            "slope",
            "",
            "at update 20 the loss was finite, but the gradient's norm was not; the loss followed at update 21",
        ),
    ],
)
def test_the_first_nan_is_traced_to_its_source(part, where, words):
    (finding,) = recorded(with_model(lambda model: train(model, loss=poisoned(part)))).findings(0)
    assert (finding.kind, finding.step, finding.where) == ("not_finite", 20, where)
    assert finding.evidence.endswith(words)


def test_a_mask_of_infinities_is_not_blamed_for_a_later_nan():
    def script():
        model = nn.ModuleDict({"layer": nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), "head": nn.Linear(4, 1)})
        mask = nn.Transformer.generate_square_subsequent_mask(5)
        return train(model, loss=lambda _: model.head(model.layer(torch.randn(2, 5, 4), mask)).mean().sub(9).log())

    (finding,) = recorded(script).findings(0)
    assert finding.evidence.endswith("it arose in the loss itself, at a log")


def test_the_share_of_dead_units_is_that_of_the_activations():
    def script():
        layers = [
            nn.Conv1d(2, 8, 3),
            nn.ReLU(inplace=True),
            nn.Flatten(),
            nn.Linear(16, 20),
            nn.ReLU(),
            nn.Linear(20, 3),
        ]
        model = nn.Sequential(*layers)
        model[0].bias.data = torch.tensor([-50.0, -50, 5, 5, 5, 5, 5, 5])
        model[3].bias.data = torch.tensor([-500.0] * 12 + [500] * 8)
        return train(model, loss=lambda _: F.cross_entropy(model(torch.randn(32, 2, 4)), batch()[1]))

    recorded(script)
    run = optiviz.read("run.optiviz")["Adam"]
    assert run["dead_share/0.weight"].values.tolist() == approx([2 / 8] * 14)
    assert run["dead_share/3.weight"].values.tolist() == approx([12 / 20] * 14)


@pytest.mark.parametrize("criterion", ["classes", "numbers", "yes or no"])
def test_a_constant_guess_scores_one(criterion):
    """Whatever is done to the loss afterwards."""
    labels = torch.tensor([0, 0, 0, 1] * 500)
    losses = {
        "classes": lambda outputs: F.cross_entropy(outputs + torch.tensor([3.0, 1]).log(), labels),
        "numbers": lambda outputs: F.mse_loss(outputs[:, 0] + 0.25, labels.float(), reduction="sum"),
        "yes or no": lambda outputs: F.binary_cross_entropy(outputs[:, 0] + 0.25, labels.float()),
    }

    def script():
        model = nn.Linear(1, 2, bias=False)
        return train(model, loss=lambda _: 7 * losses[criterion](model(torch.zeros(len(labels), 1))) + 5)

    recorded(script)
    assert optiviz.read("run.optiviz")["Adam"]["loss_over_guess"].values == approx(1, abs=1e-3)


def test_the_shares_of_eps_and_of_unmoved_weights_are_as_worked_out():
    def script():
        model = nn.Linear(4, 1, bias=False).bfloat16()
        model.weight.data[:] = torch.tensor([64, 64, 64, 0])
        optimizer = torch.optim.Adam(model.parameters(), lr=0.01, eps=6)
        model(torch.full((4,), 2.0).bfloat16()).sum().backward()
        optimizer.step()
        return model

    recorded(script)
    run = optiviz.read("run.optiviz")["Adam"]
    assert run["unmoved_share"].values == approx([3 / 4])
    assert run["eps_share"].values == approx([6 / (6 + 2)], rel=0.01)


def test_the_search_for_modules_keeps_nothing_alive():
    gc.collect()
    gc.disable()
    try:
        tensor = torch.zeros(1)
        reference = weakref.ref(tensor)
        model = Net()
        assert any(each is model for each in live(nn.Module))
        del tensor
        assert reference() is None
    finally:
        gc.enable()
