"""Trials of other optimizers, each beside the script as a person would have edited it."""

import sys

import pytest
import torch

from optiviz.errors import InputError
from optiviz.optimizers import catalogue
from optiviz.sources.followed import Followed
from optiviz.text import number
from optiviz.watching.race import race_for
from optiviz.watching.results import Results
from tests.support import write
from tests.trials import alone, as_trial, printed

# In float64, so that the last digit of a rate shows in the weights.
START = """
import hashlib, math, torch
from torch import nn, optim
from torch.optim.lr_scheduler import *
torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Dropout(0.1), nn.Linear(8, 1))
matrices = [model[0].weight, model[3].weight]
biases = [model[0].bias, model[3].bias]

def backward():
    model.zero_grad()
    inputs = torch.randn(16, 4)
    loss = (model(inputs) - inputs.sum(1, keepdim=True).sin()).square().mean()
    loss.backward()
    return loss

def report():
    print(hashlib.sha1(b"".join(each.detach().numpy().tobytes() for each in model.parameters())).hexdigest())
"""
LOOP = """
for step in range(30):
    loss = backward()
    optimizer.step()
    {after}
    report()
"""
OWN = "optim.SGD(model.parameters(), lr=0.07, momentum=0.5, weight_decay=0.001)"
ADAMW = "optim.AdamW(model.parameters(), lr=0.003)"
needs_muon = pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon")


def script(optimizer, before="", after="", loop=LOOP):
    return f"{START}\noptimizer = {optimizer}\n{before}\n{loop.format(after=after)}"


def assert_same(own, opt, edited, **options):
    expected = alone(edited)
    feed = as_trial(own, opt, **options)
    assert printed() == expected and len(set(expected)) > 1
    return feed


def remark_on(feed):
    return feed.remarks_on(feed.runs[0])[0]


TWINS = {
    "sgd lr=0.02 momentum=0.9 nesterov=true": "SGD(P, lr=0.02, momentum=0.9, nesterov=True)",
    "nesterov beta=0.8": "SGD(P, lr=0.01, momentum=0.8, nesterov=True)",
    "adam beta2=0.9": "Adam(P, betas=(0.9, 0.9))",
    "amsgrad": "Adam(P, amsgrad=True)",
    "AdamW betas=(0.8,0.9) weight_decay=0.1": "AdamW(P, betas=(0.8, 0.9), weight_decay=0.1)",
    "adam decoupled_weight_decay=true": "AdamW(P, weight_decay=0)",
    "adagrad initial_accumulator_value=1": "Adagrad(P, initial_accumulator_value=1)",
    "rmsprop centered=true": "RMSprop(P, centered=True)",
    "rprop eta_plus=1.1": "Rprop(P, etas=(0.5, 1.1))",
    "adadelta": "Adadelta(P)",
    "adamax": "Adamax(P)",
    "nadam": "NAdam(P)",
    "radam": "RAdam(P)",
    "torch.optim.ASGD lr=0.05": "ASGD(P, lr=0.05)",
    "torch.optim.adam.Adam beta1=0.5": "Adam(P, betas=(0.5, 0.999))",
}


@pytest.mark.parametrize("opt", TWINS)
def test_a_rule_or_a_class_of_torchs(opt):
    feed = assert_same(script(OWN), opt, script("optim." + TWINS[opt].replace("(P", "(model.parameters()")))
    assert [run.name for run in feed.runs] == [opt]


BY_HAND = """
class Mine(torch.optim.Optimizer):
    def __init__(self, params, lr=0.01, betas=(0.9, 0.99)):
        super().__init__(params, dict(lr=lr, betas=betas))

    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            lr, (beta1, beta2) = group["lr"], group["betas"]
            for w in group["params"]:
                g, m = w.grad, self.state[w].get("m", torch.zeros_like(w))
                {}
                self.state[w]["m"] = m
"""
LION = "w -= lr * ((beta1 * m + (1 - beta1) * g).sign() + 0.5 * w); m = beta2 * m + (1 - beta2) * g"
RULES = {
    "lion lr=0.01 weight_decay=0.5": LION,
    "momentum": "m = 0.9 * m - lr * g; w += m",
    "signsgd": "w -= lr * g.sign()",
}


@pytest.mark.parametrize("opt", RULES)
def test_a_rule_with_no_twin(opt):
    schedule = "scheduler = StepLR(optimizer, 7, 0.3)", "scheduler.step()"
    edited = script(f"None\n{BY_HAND.format(RULES[opt])}\noptimizer = Mine(model.parameters())", *schedule)
    assert_same(script(OWN, *schedule), opt, edited)


def test_every_rule_is_covered():
    assert {opt.split()[0].lower() for opt in [*TWINS, *RULES]} >= set(catalogue.NAMES)


@pytest.mark.parametrize("opt", ["mine.py:Mine", "mine.Mine", "mine:Mine", "mine.py:make"])
def test_a_class_of_ones_own(opt):
    source = "import torch\n" + BY_HAND.format(LION) + "def make(params, lr, betas=(0.9, 0.99)):\n"
    source += "    return Mine(params, lr, betas)\n"
    write("mine.py", source)
    edited = script(f"None\n{source}\noptimizer = Mine(model.parameters(), 0.02, (0.5, 0.99))")
    assert_same(script(OWN), f"{opt} lr=0.02 beta1=0.5", edited)


SCHEDULES = [
    "StepLR(optimizer, 4, 0.7)",
    "ExponentialLR(optimizer, 0.93)",
    "CosineAnnealingLR(optimizer, 30)",
    "CosineAnnealingLR(optimizer, 30, eta_min={tenth})",
    "CosineAnnealingWarmRestarts(optimizer, 7)",
    "OneCycleLR(optimizer, max_lr={peak}, total_steps=31)",
    "CyclicLR(optimizer, {tenth_of_peak}, {peak}, step_size_up=6)",
    "LambdaLR(optimizer, lambda step: min(1, (step + 1) / 7))",
    "LambdaLR(optimizer, lambda step, calls=[]: calls.append(0) or 1 / len(calls))",
    "SequentialLR(optimizer, [LinearLR(optimizer, 0.1, total_iters=9), CosineAnnealingLR(optimizer, 21)], [9])",
    "ChainedScheduler([ConstantLR(optimizer, 0.3, 5), ExponentialLR(optimizer, 0.9)])",
    "ReduceLROnPlateau(optimizer, factor=0.7, patience=1)",
]


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_torchs_schedulers(schedule):
    after = "scheduler.step(loss.item())" if "Plateau" in schedule else "scheduler.step()"
    own = script(OWN, "scheduler = " + schedule.format(tenth=0.007, peak=0.3, tenth_of_peak=0.03), after)
    edited = script(ADAMW, "scheduler = " + schedule.format(tenth=0.0003, peak=0.003, tenth_of_peak=0.0003), after)
    rates = as_trial(edited).runs[0].history.series("rate").values
    feed = assert_same(own, "adamw lr=0.003", edited)
    assert feed.runs[0].history.series("rate").values.tolist() == rates.tolist() and len(set(rates)) > 2


def test_one_cycle_with_an_optimizer_that_has_no_momentum():
    cycle = "scheduler = OneCycleLR(optimizer, {}, total_steps=31)"
    edited = script("optim.Adagrad(model.parameters())", cycle.format("0.05, cycle_momentum=False"), "scheduler.step()")
    assert_same(script(OWN, cycle.format(0.2), "scheduler.step()"), "adagrad lr=0.05", edited)


NANO_GPT = """
def get_lr(it):
    if it < 5:
        return peak * (it + 1) / 6
    return peak / 10 + 0.5 * (1 + math.cos(math.pi * (it - 5) / 25)) * (peak - peak / 10)
for step in range(30):
    for group in optimizer.param_groups:
        {}
    backward()
    optimizer.step()
    report()
"""


@pytest.mark.parametrize("setting", ["group['lr'] = get_lr(step)", "group['lr'] *= 0.9"])
def test_a_rate_that_is_set_by_hand(setting):
    def with_rate(optimizer, peak):
        return script(optimizer, f"peak = {peak}", loop=NANO_GPT.format(setting)).replace("float64", "float32")

    assert_same(with_rate(OWN, 0.07), "adamw lr=0.003", with_rate(ADAMW, 0.003))


def groups(first, second):
    return f"[dict(params=matrices, {first}), dict(params=biases, {second})]"


GROUPS = [
    (f"SGD({groups('lr=0.007', '')}, lr=0.07)", "", f"AdamW({groups('lr=0.0003', '')}, lr=0.003)"),
    (f"Adam({groups('lr=0.01', 'lr=0.02')})", "", f"AdamW({groups('lr=0.003', 'lr=0.006')})"),
    (
        f"SGD({groups('', 'weight_decay=0')}, 0.1, weight_decay=0.3)",
        "",
        f"AdamW({groups('', 'weight_decay=0')}, 0.003)",
    ),
    (
        f"Adam({groups('weight_decay=0.3', 'weight_decay=0')})",
        "",
        f"AdamW({groups('weight_decay=0.3', 'weight_decay=0')}, 0.003)",
    ),
    *(
        (
            f"Adam({groups(first, 'weight_decay=0')})",
            "weight_decay=0.2",
            f"AdamW({groups('weight_decay=0.2', 'weight_decay=0')}, 0.003)",
        )
        for first in ("", "weight_decay=0.3", "weight_decay=0")
    ),
]


@pytest.mark.parametrize(("own", "settings", "edited"), GROUPS)
def test_groups_are_kept(own, settings, edited):
    schedule = "scheduler = LambdaLR(optimizer, [lambda step: 0.9**step, lambda step: 1])", "scheduler.step()"
    assert_same(script(f"optim.{own}", *schedule), f"adamw lr=0.003 {settings}", script(f"optim.{edited}", *schedule))


def test_a_script_that_maximizes_still_does():
    own = script("optim.SGD(model.parameters(), 0.01, maximize=True)")
    assert_same(own, "adam", script("optim.Adam(model.parameters(), maximize=True)"))
    assert "maximizes" in as_trial(own, "lion", status=2).runs[0].history.outcome.message


def test_a_group_that_is_added_later():
    late = "if step == 9: optimizer.add_param_group(dict(params=biases, lr={}))"
    edited = script("optim.AdamW(matrices, 0.003)", after=late.format(0.0003))
    assert_same(script("optim.SGD(matrices, 0.07)", after=late.format(0.007)), "adamw lr=0.003", edited)


@needs_muon
def test_muon_leaves_the_rest_to_adamw():
    own = script(OWN, "scheduler = StepLR(optimizer, 4, 0.7)", "scheduler.step()")
    both = "rest = optim.AdamW(biases, 0.02, weight_decay=0.1)\nboth = [StepLR(o, 4, 0.7) for o in (optimizer, rest)]"
    edited = script("optim.Muon(matrices, 0.02)", both, "rest.step(); [each.step() for each in both]")
    feed = assert_same(own, "torch.optim.Muon lr=0.02", edited)
    assert [run.history.last for run in feed.runs] == [30] and "AdamW" in remark_on(feed)


SCALED = """
scaler = torch.amp.GradScaler("cpu")
for step in range({steps}):
    optimizer.zero_grad()
    loss = model(torch.randn(16, 4)).square().mean()
    scaler.scale(loss * (math.inf if step == 3 else 1)).backward()
    scaler.step(optimizer)
    scaler.update()
    report()
"""


def test_a_scaler_whose_skipped_update_counts():
    own, edited = (script(each, loop=SCALED.format(steps=steps)) for each, steps in ((OWN, 30), (ADAMW, 9)))
    history = assert_same(own, "adamw lr=0.003", edited, steps=9).runs[0].history
    assert history.series("skipped").steps.tolist() == [4] and history.series("rate").values.tolist() == [0.003] * 9


@pytest.mark.parametrize(
    ("opt", "edited"),
    [("adamw lr=0.003", ADAMW), ("torch.optim.LBFGS lr=0.1 max_iter=3", "optim.LBFGS(model.parameters(), 0.1, 3)")],
)
def test_closures(opt, edited):
    loop = "for step in range({}):\n    optimizer.step(backward)\n    report()"
    own = script("optim.LBFGS(model.parameters())", loop=loop.format(30))
    assert assert_same(own, opt, script(edited, loop=loop.format(5)), steps=5).runs[0].history.last == 5


def test_several_optimizers_keep_their_ratio_and_each_makes_all_its_updates():
    def gan(kind, first, second, steps):
        after = "backward(); critic.step()"
        text = script(f"optim.{kind}(matrices, {first})", f"critic = optim.{kind}(biases, {second})", after)
        return text.replace("range(30)", f"range({steps})")

    for steps in (2, 7):
        feed = assert_same(gan("SGD", 0.1, 0.4, 30), "adam lr=0.002", gan("Adam", 0.002, 0.008, steps), steps=steps)
        assert [run.history.last for run in feed.runs] == [steps, steps]


UNUSED = "optim.SGD(model.parameters(), 0.1)"
ELSEWHERE = "optim.SGD([torch.ones(1)], 0.1)"


@pytest.mark.parametrize(
    "making",
    [f"{UNUSED}\noptimizer = {{}}", f"{{}}\nspare = {UNUSED}", f"spare = {ELSEWHERE}\noptimizer = {{}}"],
    ids=["reassigned", "made later", "of another model"],
)
def test_the_named_rate_is_that_of_the_first_optimizer_to_step(making):
    schedule = "scheduler = StepLR(optimizer, 4, 0.7)", "scheduler.step()"
    own = script(making.format("optim.Adam(model.parameters(), 0.001)"), *schedule)
    feed = assert_same(own, "adamw lr=0.003", script(ADAMW, *schedule))
    assert feed.caveats_of(feed.runs[0]) == []


def test_a_trial_whose_rate_peaks_elsewhere_says_so():
    loop = NANO_GPT.format("group['lr'] = get_lr(step)")
    feed = as_trial(script("optim.AdamW(model.parameters())", "peak = 5e-5", loop=loop), "adamw lr=3e-4")
    told = f"its rate peaked at {number(1.5e-5)}: lr={number(3e-4)} stands for the script's {number(1e-3)}"
    (line,), _ = Results(feed.path).of_latest_trial()
    assert line.endswith(told) and Followed([feed]).facts(0) == [told]


WRAPPER = """None
class Halting(optim.Optimizer):
    def __init__(self, params, base, **settings):
        super().__init__(params, dict(every=3, **settings))
        self.base = base(self.param_groups, **settings)
        self.param_groups = self.base.param_groups

    def step(self):
        if step % self.param_groups[0]["every"]:
            self.base.step()
optimizer = Halting(model.parameters(), optim.{})"""


def test_a_wrapper_stays():
    own = script(WRAPPER.format("SGD, lr=0.1, weight_decay=0.5"))
    feed = assert_same(own, "adamw lr=0.003", script(WRAPPER.format("AdamW, lr=0.003")))
    assert "Halting stays" in remark_on(feed)


def test_a_real_runs_state_gives_only_its_rate_and_the_trials_own_is_loaded():
    alone(script(OWN, "scheduler = StepLR(optimizer, 20, 0.5)", "scheduler.step()") + SAVE.format("real.pt"))
    rewind = f"if step == 5: {SAVE.format('mine.pt')}\n    if step == 9: {LOAD.format('mine.pt')}"
    edited = script(ADAMW, "optimizer.param_groups[0]['lr'] *= 0.5", rewind)
    feed = assert_same(script(OWN, LOAD.format("real.pt"), rewind), "adamw lr=0.003", edited)
    assert "starts afresh" in remark_on(feed)


SAVE = "torch.save(optimizer.state_dict(), '{}')"
LOAD = "optimizer.load_state_dict(torch.load('{}'))"
NO_OPTIMIZER = "for step in range(30):\n    backward()\n    model[0].bias.data -= model[0].bias.grad\n    report()"


@pytest.mark.parametrize(
    ("text", "opt", "cause"),
    [
        (script(OWN), "nowhere.Adam", "No module named 'nowhere'"),
        (script(f"None\ntry: optimizer = {OWN}\nexcept Exception: print('swallowed')"), "json.Adam", "no attribute"),
        (script(OWN), "schedulefree.AdamWScheduleFree rate=1", "unexpected keyword argument 'rate'"),
        (script(OWN.replace("0.07", "0")), "adam", "lr=0"),
        (script(f"__import__('copy').deepcopy({OWN})"), "adam", "cannot be replaced"),
        (START + NO_OPTIMIZER, "adam", "no torch optimizer"),
    ],
    ids=range(6),
)
def test_a_trial_never_runs_with_the_scripts_own_optimizer(text, opt, cause):
    (run,) = as_trial(text, opt, steps=5, status=2).runs
    assert cause in run.history.outcome.message and (not printed() or "no torch" in cause)


@pytest.mark.parametrize(
    ("opt", "cause"),
    [
        ("adamm", "did you mean 'adam'"),
        ("muon lr=0.02", "did you mean 'torch.optim.Muon'"),
        ("adam lrr=1", "did you mean 'lr'"),
        ("adam lr=-1", "negative"),
        ("lion beta1=yes", "is not a number"),
        ("adam schedule=cosine", "the script's to decide"),
        ("adam @5 lr=1", "the script's to decide"),
        ("torch.optim.Adamm", "did you mean 'Adam'"),
        ("torch.optim.Adam momentum=1", "unknown setting"),
        ("torch.optim.SGD nesterov=true", "Nesterov"),
        ("gone.py:Mine", "gone.py"),
        ("", "must begin with an optimizer"),
    ],
)
def test_bad_text_is_refused_before_anything_runs(opt, cause):
    with pytest.raises(InputError, match=cause):
        race_for([sys.executable, "train.py"], ["adam", opt], None, False)


def test_a_python_that_keeps_the_recorder_out_is_refused():
    with pytest.raises(InputError, match="python -uI"):
        race_for(["python3", "-uI", "train.py"], [], 5, False)


@pytest.mark.parametrize(
    "loop",
    [
        LOOP.format(after=""),
        NO_OPTIMIZER,
        "while True:\n    try: backward(); optimizer.step(); report()\n    except Exception: pass",
        "while True:\n    try: backward(); optimizer.step(); report()\n    except BaseException: pass",
        "while True:\n    for _ in range(3): backward()\n    optimizer.step(); report()",
        f"while True:\n    optimizer = {OWN}\n    for _ in range(3): backward(); optimizer.step(); report()",
    ],
    ids=["plain", "by hand", "except", "bare except", "accumulation", "made anew"],
)
def test_steps_alone_end_the_script_as_it_was(loop):
    text = script("None" if loop is NO_OPTIMIZER else OWN, loop=loop)
    as_trial(text, steps=7)
    trials = printed()
    counted = (
        "lines = []\ndef print(line):\n    lines.append(__builtins__['print'](line))\n    if len(lines) == 7: END\n"
    )
    assert trials == alone(counted.replace("END", "__import__('sys').stdout.flush(); __import__('os')._exit(0)") + text)


def test_a_script_with_no_seed_is_given_one():
    text = "import random, numpy, torch\n"
    text += "print(random.random(), numpy.random.rand(), numpy.random.default_rng().random(), torch.rand(1).item())"
    lines = [as_trial(text, steps=1) and printed() for _ in range(2)]
    assert lines[0] == lines[1]
