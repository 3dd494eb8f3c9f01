"""Each trap of recording a loop, held to what the same loop works out for itself with no recorder."""

import copy
import gc
import io
import math
import threading
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from pytest import approx
from torch import nn
from torch.nn.utils import clip_grad_norm_ as imported_early
from torch.utils.checkpoint import checkpoint

import optiviz
from optiviz.recorder.training import budget, fetcher, sample, update
from optiviz.sources.opening import open_logged

STEPS = 8  # all of them are sampled


def network(seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(4, 6), nn.Tanh(), nn.Dropout(0.2), nn.Linear(6, 2))


def loss_of(model, rows=8):
    dtype = next(model.parameters()).dtype
    return model(torch.randn(rows, 4).to(dtype)).float().sub(3).square().mean()


def length(tensors):
    return math.sqrt(sum(tensor.detach().to_dense().double().square().sum().item() for tensor in tensors))


def gradient_norm(model):
    return length(p.grad for p in model.parameters() if p.grad is not None)


def recorded(train):
    with optiviz.recording("run.optiviz", overwrite=True):
        result = train()
    source = open_logged(["run.optiviz"])
    return result, source


def check(train, rel=1e-5):
    """`train(note)` calls `note` with each update's true figures, and returns its model. Returns the runs."""
    truth = []
    torch.manual_seed(0)
    plain = train(lambda **figures: truth.append(figures))
    random_state = torch.get_rng_state()
    torch.manual_seed(0)
    watched, source = recorded(lambda: train(lambda **_: None))
    assert source.facts(0) == [] and torch.equal(random_state, torch.get_rng_state())
    torch.testing.assert_close(plain.state_dict(), watched.state_dict(), rtol=0, atol=0, equal_nan=True)
    runs = optiviz.read("run.optiviz")
    assert truth
    for run in {figures.get("run") for figures in truth}:
        found = runs[run] if run else next(iter(runs.values()))
        rows = [figures for figures in truth if figures.get("run") == run]
        assert found["time"].steps.tolist() == list(range(1, len(rows) + 1))
        for name in rows[0].keys() - {"run"}:
            wanted = {step: row[name] for step, row in enumerate(rows, 1) if row[name] is not False}
            got = dict(zip(*found[name])) if name in found else {}
            assert got == approx({step: float(value) for step, value in wanted.items()}, rel=rel, nan_ok=True), name
    return runs


def test_a_plain_loop_with_groups_and_a_scheduler():
    def train(note):
        model = network()
        groups = [{"params": model[3].parameters()}, {"params": model[0].parameters(), "lr": 0.003}]
        optimizer = torch.optim.AdamW(groups, lr=0.1, weight_decay=0.2)
        scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
        for _ in range(STEPS):
            optimizer.zero_grad()
            loss = loss_of(model)
            loss.backward()
            before = copy.deepcopy(model)
            rate, other_rate = scheduler.get_last_lr()
            optimizer.step()
            scheduler.step()
            figures = {"loss": loss.item(), "rate": rate, "rate_1": other_rate, "gradient_norm": gradient_norm(model)}
            for (name, weights), earlier in zip(model.named_parameters(), before.parameters()):
                figures[f"weight_norm/{name}"] = length([weights])
                figures[f"gradient_norm/{name}"] = length([weights.grad])
                figures[f"update_norm/{name}"] = length([weights - earlier])
            note(**figures, weight_norm=length(model.parameters()), clipped=False, skipped=False)
        return model

    (figures,) = check(train).values()
    layers = [name.removeprefix("weight_norm/") for name in figures if name.startswith("weight_norm/")]
    assert layers == ["0.weight", "0.bias", "3.weight", "3.bias"]  # the model's order, not the groups'
    assert (np.diff(figures["time"].values) > 0).all()


@pytest.mark.parametrize(
    "kind, settings",
    [
        (torch.optim.Adam, {}),
        (torch.optim.Adam, {"amsgrad": True}),
        (torch.optim.AdamW, {}),
        (torch.optim.RMSprop, {}),
        (torch.optim.Adagrad, {}),
        (torch.optim.SGD, {}),
    ],
)
def test_the_effective_rate_and_the_pull_of_decay_are_what_a_steady_gradient_gets(kind, settings):
    """With one weight and a gradient that never changes, the step is the effective rate times the gradient."""

    def train(note):
        model = nn.Linear(1, 1, bias=False).double()
        nn.init.constant_(model.weight, 2.0)
        optimizer = kind(model.parameters(), lr=1e-7, weight_decay=0.25, **settings)
        for _ in range(STEPS):
            optimizer.zero_grad()
            (3 * model.weight).sum().backward()
            before = model.weight.item()
            optimizer.step()
            moved = before - model.weight.item()
            pull = 1e-7 * 0.25 * 2 if kind is torch.optim.AdamW else moved * 0.5 / 3.5
            note(**{"effective_rate/weight": (moved - pull) / 3, "decay_pull/weight": pull})
        return model

    check(train)


def test_momentum_multiplies_the_effective_rate():
    def train():
        model = nn.Linear(1, 1, bias=False).double()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.8, dampening=0.5)
        for _ in range(150):
            before = model.weight.item()
            optimizer.zero_grad()
            model.weight.sum().backward()
            optimizer.step()
        return before - model.weight.item()

    steady_step, _ = recorded(train)
    assert optiviz.read("run.optiviz")["SGD"]["effective_rate/weight"].values == approx(steady_step)


@pytest.mark.parametrize("has_trial_pass", [False, True])
def test_accumulation_sums_the_losses(has_trial_pass):
    def train(note):
        model = network()
        if has_trial_pass:
            loss_of(model).backward()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        for _ in range(STEPS):
            optimizer.zero_grad()
            losses = [loss_of(model) / 3 for _ in range(3)]
            for loss in losses:
                loss.backward()
            note(loss=sum(losses).item(), gradient_norm=gradient_norm(model))
            optimizer.step()
        return model

    gc.collect()  # other tests' optimizers
    assert list(check(train)) == ["SGD"]


@pytest.mark.parametrize("way", ["none", "zero", "data", "inputs"])
@pytest.mark.parametrize("first_trial", [0, 4])
def test_a_pass_that_is_thrown_away_does_not_count(way, first_trial):
    def train(note):
        model = network()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        for step in range(STEPS):
            inputs = torch.randn(2, 4, requires_grad=True)
            if step >= first_trial:  # as for an adversarial example
                model(inputs).square().sum().backward(inputs=[inputs] if way == "inputs" else None)
                if way == "data":
                    for weights in model.parameters():
                        weights.grad.data.zero_()
                elif way != "inputs":
                    optimizer.zero_grad(set_to_none=way == "none")
            loss = loss_of(model)
            loss.backward(-torch.ones(()) / 4)
            note(loss=-loss.item() / 4)
            optimizer.step()
            optimizer.zero_grad()
        return model

    gc.collect()
    check(train)


def test_a_clip_after_each_part_of_an_accumulation():
    def train(note):
        model = network()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        for _ in range(STEPS):
            optimizer.zero_grad()
            losses = [loss_of(model) for _ in range(3)]
            for loss in losses:
                loss.backward()
                norm = nn.utils.clip_grad_norm_(model.parameters(), 0.01)
            note(loss=sum(losses).item(), gradient_norm=norm.item(), clipped=True)
            optimizer.step()
        return model

    check(train)


@pytest.mark.parametrize("order", ["both passes first", "scaled first", "a trial of one"])
def test_separate_models_keep_their_own_losses(order):
    def train(note):
        models = {"SGD": network(), "Adam": network(1)}
        optimizers = {name: getattr(torch.optim, name)(model.parameters(), lr=0.01) for name, model in models.items()}
        scaler = torch.amp.GradScaler("cpu", enabled=order == "scaled first")
        for _ in range(STEPS):
            if order == "a trial of one":
                (1000 * loss_of(models["SGD"])).backward()
                optimizers["SGD"].zero_grad()
            losses = {name: loss_of(model) for name, model in models.items()}
            scaled = {name: scaler.scale(loss) for name, loss in losses.items()}
            if order == "both passes first":
                for name, model in models.items():
                    model.zero_grad()
                    losses[name].backward()
            for name, optimizer in optimizers.items():
                if order != "both passes first":
                    optimizer.zero_grad()
                    scaled[name].backward()
                scaler.step(optimizer)
                note(run=name, loss=losses[name].item())
            scaler.update()
        return nn.ModuleDict(models)

    check(train)


def test_an_optimizer_that_steps_less_often_sums_its_passes():
    def train(note):
        model = network()
        often = torch.optim.SGD(model[3].parameters(), lr=0.01)
        seldom = copy.copy(torch.optim.Adam(model[0].parameters()))
        for _ in range(4):
            losses = []
            for part in range(3):
                losses.append(loss_of(model))
                losses[-1].backward()
                if part == 2:
                    seldom.step()
                    seldom.zero_grad()
                often.step()
                often.zero_grad()
                note(run="SGD", loss=losses[-1].item())
            note(run="Adam", loss=sum(losses).item())
        return model

    check(train)


def test_a_critic_that_is_not_cleared_after_the_generators_pass_keeps_its_own_loss():
    def train(note):
        gan = nn.ModuleDict({"G": nn.Linear(4, 4), "D": nn.Linear(4, 1)})
        optimizers = {name: torch.optim.SGD(part.parameters(), lr=0.01) for name, part in gan.items()}
        for _ in range(STEPS):
            for name in "DG":
                fake = gan.G(torch.randn(3, 4))
                loss = gan.D(fake.detach() if name == "D" else fake).exp().mean()
                loss.backward()
                optimizers[name].step()
                optimizers[name].zero_grad()
                note(run=f"SGD {name}", loss=loss.item())
        return gan

    check(train)


def test_a_pass_in_two_parts_has_one_loss():
    def train(note):
        model = network()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
        for _ in range(STEPS):
            optimizer.zero_grad()
            hidden = model[0](torch.randn(8, 4))
            cut = hidden.detach().requires_grad_()
            loss = model[1:](cut).square().mean()
            loss.backward()
            hidden.backward(cut.grad)
            optimizer.step()
            note(loss=loss.item())
        return model

    check(train)


def test_master_weights_and_steps_from_inside_the_pass():
    def train(note):
        model = network()
        master = model[0].weight.detach().clone()
        of_master = torch.optim.Adam([master])
        in_pass = torch.optim.SGD([model[3].bias], lr=0.1)
        for _ in range(STEPS):
            loss = loss_of(model)
            loss.backward(inputs=[model[0].weight])
            master.grad = model[0].weight.grad
            model[0].weight.grad = None
            of_master.step()
            note(run="Adam", loss=loss.item())
            loss = loss_of(model)
            with model[3].bias.register_post_accumulate_grad_hook(lambda _: in_pass.step()):
                loss.backward()
            model.zero_grad()
            note(run="SGD", loss=loss.item())
        return model

    check(train)


def test_threads_that_train_at_once():
    def train(note):
        models = {"SGD": network().eval(), "Adam": network(1).eval()}
        together = threading.Barrier(2)

        def in_thread(name):
            optimizer = getattr(torch.optim, name)(models[name].parameters(), lr=0.01)
            for step in range(300):
                optimizer.zero_grad()
                loss = models[name](torch.ones(3, 4)).sub(3).square().mean()
                loss.backward()
                norm = nn.utils.clip_grad_norm_(models[name].parameters(), 1)
                if step < STEPS:  # after those they run freely, and clear gradients at any moment
                    together.wait(30)
                optimizer.step()
                note(run=name, loss=loss.item(), gradient_norm=norm.item())

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(in_thread, models))
        return nn.ModuleDict(models)

    check(train)


def test_a_gradient_that_is_not_finite_shows_in_its_layer_despite_clipping():
    def train():
        model = network()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        loss_of(model).backward()
        model[3].bias.grad[0] = math.inf
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()

    recorded(train)
    figures = optiviz.read("run.optiviz")["SGD"]
    assert [name for name in figures if name.startswith("gradient_norm")] == ["gradient_norm", "gradient_norm/3.bias"]
    assert figures["gradient_norm"].values[0] == math.inf and math.isnan(figures["gradient_norm/3.bias"].values[0])


@pytest.mark.parametrize("is_fused", [False, True])
@pytest.mark.parametrize("clips", [False, True])
def test_a_scaler_is_divided_out_and_its_skips_are_marked(is_fused, clips):
    if is_fused and torch.__version__ < (2, 4):
        pytest.skip("no fused Adam on the CPU")

    def train(note):
        model = network()
        optimizer = torch.optim.Adam(model.parameters(), lr=0.01, fused=is_fused)
        scaler = torch.amp.GradScaler("cpu", init_scale=2.0**16)
        for step in range(1, STEPS + 1):
            optimizer.zero_grad()
            with torch.autocast("cpu", torch.bfloat16):
                loss = loss_of(model)
            scaler.scale(loss).backward()
            if step == 3:
                model[0].bias.grad[0] = math.inf
            norm = gradient_norm(model) / scaler.get_scale()
            if clips:
                scaler.unscale_(optimizer)
                nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            scaler.step(optimizer)
            scaler.update()
            note(loss=loss.item(), skipped=step == 3, gradient_norm=norm, clipped=clips and step != 3)
        return model

    check(train)


def clip_with_own_norm(model):
    norm = nn.utils.get_total_norm([p.grad for p in model.parameters()])
    nn.utils.clip_grads_with_norm_(model.parameters(), 5.7, norm)


CLIPS = {
    "norm": lambda model: nn.utils.clip_grad_norm_(model.parameters(), 5.7),
    "by keyword": lambda model: nn.utils.clip_grad_norm_(parameters=model.parameters(), max_norm=5.7),
    "largest": lambda model: nn.utils.clip_grad_norm_(model.parameters(), 3.0, "inf"),
    "one layer": lambda model: nn.utils.clip_grad_norm_(model[3].parameters(), 4.4),
    "each tensor": lambda model: [nn.utils.clip_grad_norm_(p, 3.6) for p in model.parameters()],
    "twice": lambda model: [nn.utils.clip_grad_norm_(model.parameters(), limit) for limit in (6.0, 5.7)],
    "value": lambda model: nn.utils.clip_grad_value_(model.parameters(), 3.0),
    "own norm": clip_with_own_norm,
    "imported early": lambda model: imported_early(model.parameters(), 5.7),
}


@pytest.mark.parametrize("way", CLIPS)
def test_the_gradient_is_as_it_was_before_clipping(way):
    if way in ("own norm", "imported early") and not hasattr(nn.utils, "get_total_norm"):
        pytest.skip("this torch clips in one function")

    def train(note):
        model = network()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.03)
        for _ in range(STEPS):
            optimizer.zero_grad()
            loss_of(model).backward()
            norm = gradient_norm(model)
            of_a_layer = length([model[3].weight.grad])
            CLIPS[way](model)
            note(gradient_norm=norm, clipped=gradient_norm(model) < norm, **{"gradient_norm/3.weight": of_a_layer})
            optimizer.step()
        return model

    assert 0 < len(check(train)["SGD"]["clipped"].steps) < STEPS


def test_a_closure_counts_its_first_evaluation():
    def train(note):
        model = network().eval()
        inputs = torch.randn(20, 4)
        optimizer = torch.optim.LBFGS(model.parameters(), max_iter=3, line_search_fn="strong_wolfe")
        seen = []

        def closure():
            optimizer.zero_grad()
            loss = (model(inputs) - inputs[:, :2] ** 2).square().mean()
            loss.backward()
            seen.append({"loss": loss.item(), "gradient_norm": gradient_norm(model)})
            return loss

        for step in range(STEPS):
            seen.clear()
            before = model[0].weight.clone()
            optimizer.step(closure) if step % 2 else optimizer.step(closure=closure)
            assert len(seen) > 1
            note(**seen[0], **{"update_norm/0.weight": length([model[0].weight - before])})
        return model

    check(train)


class Generator(nn.Linear):
    pass


class Critic(nn.Linear):
    pass


def test_two_optimizers_each_get_their_own_loss():
    def train(note):
        torch.manual_seed(0)
        generator = Generator(4, 4)
        critic = Critic(4, 1)
        optimizers = [torch.optim.Adam(model.parameters(), lr=0.01) for model in (critic, generator)]
        for _ in range(STEPS):
            fake = generator(torch.randn(5, 4))
            critic.zero_grad()
            on_real = critic(torch.randn(5, 4)).square().mean()
            on_real.backward()
            on_fake = critic(fake.detach()).sigmoid().mean()
            on_fake.backward()
            note(run="Adam Critic", loss=(on_real + on_fake).item(), gradient_norm=gradient_norm(critic))
            optimizers[0].step()
            generator.zero_grad()
            fooled = critic(fake).exp().mean()
            fooled.backward()
            note(run="Adam Generator", loss=fooled.item(), gradient_norm=gradient_norm(generator))
            optimizers[1].step()
        return generator

    check(train)


def test_two_optimizers_on_one_loss_and_one_clip_share_them():
    def train(note):
        model = network()
        parts = {"SGD": model[0], "Adam": model[3]}
        optimizers = [getattr(torch.optim, name)(part.parameters(), lr=0.01) for name, part in parts.items()]
        for _ in range(STEPS):
            model.zero_grad()
            loss = loss_of(model)
            loss.backward()
            for name, part in parts.items():
                note(run=name, loss=loss.item(), gradient_norm=gradient_norm(part), clipped=True)
            nn.utils.clip_grad_norm_(model.parameters(), 0.1)
            for optimizer in optimizers:
                optimizer.step()
        return model

    check(train)


class Subclass(torch.optim.SGD):
    def step(self, closure=None):
        return super().step(closure)


class Wrapper(torch.optim.Optimizer):
    def __init__(self, parameters, lr):
        super().__init__(parameters, {"lr": lr})
        self.inner = torch.optim.SGD(self.param_groups, lr=lr)

    def step(self):
        self.inner.step()


@pytest.mark.parametrize("kind", [Subclass, Wrapper])
def test_a_step_inside_a_step_counts_once(kind):
    def train(note):
        model = network()
        torch.optim.SGD(model.parameters())  # which makes torch hook SGD's own step too
        optimizer = kind(model.parameters(), lr=0.1)
        for _ in range(STEPS):
            optimizer.zero_grad()
            loss = loss_of(model)
            loss.backward()
            optimizer.step()
            note(loss=loss.item())
        return model

    assert list(check(train)) == [kind.__name__]


def test_recording_goes_on_after_a_step_that_raises():
    class Fickle(torch.optim.SGD):
        def step(self, fails=False):
            if fails:
                raise MemoryError
            super().step()

    def train(note):
        model = network()
        optimizer = Fickle(model.parameters(), lr=0.1)
        for step in range(STEPS):
            optimizer.zero_grad()
            loss = loss_of(model)
            loss.backward()
            try:
                optimizer.step(fails=step == 2)
            except MemoryError:
                continue
            note(loss=loss.item())
        return model

    check(train)


@pytest.mark.parametrize("part", ["model", "optimizer", "clip", "everything"])
def test_compiled_code(part):
    graphs = []

    def backend(graph, _):
        graphs[-1] += 1
        return graph.forward

    def train(note):
        torch.compiler.reset()
        graphs.append(0)
        model = network().eval()
        optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

        def compiled(function, name, **options):
            return torch.compile(function, backend=backend, **options) if part == name else function

        forward = compiled(model, "model", fullgraph=True)
        step = compiled(optimizer.step, "optimizer")
        clip = compiled(lambda: nn.utils.clip_grad_norm_(model.parameters(), 0.5), "clip", fullgraph=True)

        def whole(inputs):
            optimizer.zero_grad()
            loss = forward(inputs).sub(3).square().mean()
            loss.backward()
            norm = clip()
            step()
            return loss, norm

        whole = compiled(whole, "everything")
        for _ in range(4):
            loss, norm = whole(torch.randn(8, 4))
            note(loss=loss.item(), gradient_norm=norm.item(), clipped=True)
        return model

    assert "weight_norm/0.weight" in check(train)["Adam"]
    assert graphs[0] == graphs[1] > 0


def test_a_checkpoints_inner_pass_is_no_loss():
    def train(note):
        model = network()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        for _ in range(STEPS):
            optimizer.zero_grad()
            loss = checkpoint(model[1:], model[0](torch.randn(8, 4)), use_reentrant=True).square().mean()
            loss.backward()
            optimizer.step()
            note(loss=loss.item())
        return model

    check(train)


def test_the_model_can_be_saved_whole_and_nothing_is_kept_alive():
    def train():
        model = network()
        optimizer = torch.optim.Adam(model.parameters())
        loss_of(model).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        saved = io.BytesIO()
        torch.save((model, optimizer, nn.utils.clip_grad_norm_, torch.autograd.backward), saved)
        references = [weakref.ref(each) for each in (optimizer, model[0].weight, model[0].weight.grad)]
        del model, optimizer
        gc.collect()
        return saved.getvalue(), [reference() for reference in references]

    backward = torch.autograd.backward
    (saved, alive), _ = recorded(train)
    assert b"optiviz" not in saved and alive == [None] * 3 and torch.autograd.backward is backward


def test_sparse_gradients():
    def train(note):
        torch.manual_seed(0)
        model = nn.Embedding(10, 3, sparse=True)
        optimizer = torch.optim.SparseAdam(model.parameters())
        for _ in range(STEPS):
            optimizer.zero_grad()
            model(torch.tensor([1, 1, 1, 4])).square().sum().backward()
            note(gradient_norm=gradient_norm(model))
            optimizer.step()
        return model

    check(train)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.complex64])
def test_half_and_complex_tensors(dtype):
    def train(note):
        model = nn.ParameterList([torch.ones(400, dtype=dtype)])
        optimizer = torch.optim.SGD(model.parameters(), lr=1e-5)
        for _ in range(STEPS):
            model[0].grad = torch.full((400,), 30_000, dtype=dtype)  # the norm is past float16's largest
            before = model[0].detach().clone()
            optimizer.step()
            step = (model[0].detach() - before).abs()
            note(gradient_norm=length([model[0].grad.abs()]), loss=False, **{"update_norm/0": length([step])})
        return model

    check(train)


def test_a_large_tensor_keeps_its_digits_and_copies_take_turns(monkeypatch):
    monkeypatch.setattr(sample, "_MOST_BYTES_COPIED", 5000)

    def train(note):
        torch.manual_seed(0)
        model = nn.ParameterList([torch.randn(3000, 3000) + 1, *torch.randn(3, 1000)])
        optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
        for _ in range(4):
            for weights in model:
                weights.grad = torch.ones_like(weights)
            optimizer.step()
            note(**{"weight_norm/0": length([model[0]])})
        return model

    figures = check(train, rel=1e-6)["SGD"]
    assert [figures[f"update_norm/{index}"].steps.tolist() for index in (1, 2, 3)] == [[1, 4], [2], [3]]
    assert figures["update_norm/2"].values == approx(0.5 * 1000**0.5) and "update_norm/0" not in figures


@pytest.mark.parametrize("has_an_idle_optimizer", [False, True])
def test_updates_written_by_hand(has_an_idle_optimizer):
    def train(note):
        model = network()
        idle = torch.optim.SGD(model.parameters()) if has_an_idle_optimizer else None
        for _ in range(STEPS):
            (idle or model).zero_grad()
            loss = loss_of(model)
            loss.backward()
            figures = {"gradient_norm": gradient_norm(model), "clipped": True, "update_norm/3.bias": 0}
            nn.utils.clip_grad_norm_(model.parameters(), 0.1)
            for weights in model.parameters():
                weights.data -= 0.5 * weights.grad
            figures["update_norm/3.bias"] = length([0.5 * model[3].bias.grad])
            note(loss=loss.item(), **({} if idle else figures))
        return model

    gc.collect()
    assert list(check(train, rel=1e-4)) == ["no optimizer"]


def test_names_come_without_their_wrappers_and_with_their_models():
    def train():
        wrapped = nn.DataParallel(network())
        decoder = Generator(2, 2)
        temperature = torch.ones(1, requires_grad=True)
        optimizer = torch.optim.SGD([*wrapped.parameters(), *decoder.parameters()])
        for step in range(2):
            if step:
                optimizer.add_param_group({"params": [temperature]})
            (decoder(wrapped(torch.ones(1, 4))) * temperature).sum().backward()
            optimizer.step()

    _, source = recorded(train)
    layers = source.runs[0].history.layers("weight_norm")
    assert [layers[0], *layers[4:]] == ["DataParallel.0.weight", "Generator.weight", "Generator.bias", "tensor 7"]


def test_an_optimizer_made_anew_for_each_epoch_loses_no_step():
    def train():
        model = network()
        for _ in range(52):
            loss_of(model).backward()
            torch.optim.SGD(model.parameters(), lr=1e-3).step()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("optiviz.recorder.training.optimizers.MOST_RUNS", 3)
        _, source = recorded(train)
    assert [run.history.last for run in source.runs] == [1, 1, 50]


def test_own_figures_tensorboards_and_the_console():
    from torch.utils.tensorboard import SummaryWriter

    def train():
        model = network()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        writer = SummaryWriter("runs")
        optiviz.log(val_loss=9)
        for step in range(1, 5):
            loss_of(model).backward()
            optimizer.step()
            print("did", step)
            optiviz.log({"tokens/s": np.float32(step)}, val_loss=torch.tensor([step / 2]), loss=-step, bad="text")
            writer.add_scalar("Accuracy/test", scalar_value=step / 10, global_step=1000 * step)
            writer.add_scalars("pair", {"a": 1, "b": 2}, step)
        writer.close()

    optiviz.log(nobody="listens")
    _, source = recorded(train)
    figures = {name: dict(zip(*points)) for name, points in optiviz.read("run.optiviz")["SGD"].items()}
    assert figures["val_loss"] == {0: 9, 1: 0.5, 2: 1, 3: 1.5, 4: 2}
    assert figures["val_accuracy"] == {1: 0.1, 2: 0.2, 3: 0.3, 4: 0.4}
    assert (figures["tokens/s"][3], figures["loss (logged)"][3], figures["pair/b"][4]) == (3, -3, 2)
    assert figures["loss"][3] > 0 and source.facts(0) == ["'bad' was logged, and left out: it is not one number"]
    console = source.console(0)
    third_step_ends = figures["time"][3]
    assert console.lines(console.length_at(third_step_ends), 9) == ["did 1", "did 2"]


def test_logs_alone_make_a_run():
    recorded(lambda: [optiviz.log(loss=1 / count) for count in (1, 2, 4)])
    assert dict(zip(*optiviz.read("run.optiviz")["logged figures"]["loss"])) == {1: 1, 2: 0.5, 3: 0.25}


@pytest.mark.parametrize("broken", ["finish", "_write"])  # in the script's thread, and in the writer's
def test_a_fault_switches_it_off_and_says_so_once(broken, monkeypatch, capfd):
    working = getattr(update.Update, broken)
    monkeypatch.setattr(update.Update, broken, lambda self, *args: working(self, *args) if self._step < 4 else 1 / 0)

    def train():
        model = network()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        for _ in range(STEPS):
            loss_of(model).backward()
            optimizer.step()
        return model[0].weight

    weights, source = recorded(train)
    assert torch.equal(weights, train()) and source.last == 3
    assert capfd.readouterr().err.count("recording stopped after a fault") == 1
    assert "ZeroDivisionError" in source.facts(0)[0]


def test_it_never_waits_for_a_device(monkeypatch):
    """The CPU stands in for a device that is always two updates behind."""
    clock = types.SimpleNamespace(step=0, waited_at=set())

    class Event:
        def __init__(self, _):
            self.step = clock.step

        def query(self):
            return clock.step > self.step + 1

        def synchronize(self):
            clock.waited_at.add(clock.step)

    def train(note):
        model = network()
        optimizer = torch.optim.AdamW(model.parameters(), lr=torch.tensor(0.01))
        for clock.step in range(STEPS):
            optimizer.zero_grad()
            loss = loss_of(model)
            loss.backward()
            norm = gradient_norm(model)
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
            optiviz.log(val_loss=loss * 2)
            note(loss=loss.item(), val_loss=2 * loss.item(), gradient_norm=norm, rate=0.01 * (clock.step + 1))
            loss.detach().zero_()  # figures are as they were when they were asked for
            optimizer.param_groups[0]["lr"] += 0.01
        clock.step += 0.5
        return model

    monkeypatch.setattr(fetcher, "is_on_host", lambda _: False)
    monkeypatch.setattr(fetcher, "event_after_queued_work", Event)
    assert len(check(train)["AdamW"]["effective_rate/0.bias"].steps) == STEPS
    assert clock.waited_at == {STEPS - 0.5}  # only at the end


def sampled_steps(steps, step_seconds, sample_seconds, losses=lambda step: 1 + step % 3 / 100):
    plan = budget.Budget()
    sampled = []
    for step in range(1, steps + 1):
        plan.starts_a_burst(step, losses(step), None)
        plan.earn(step_seconds)
        if plan.wants_sample(step):
            sampled.append(step)
            plan.pay_for_sample(step, sample_seconds)
    return sampled


@pytest.mark.parametrize("losses", [lambda _: 1.0, lambda step: 1e6 if step % 60 == 0 else 1.0], ids=["calm", "spiky"])
def test_samples_keep_to_their_share_of_the_time(losses):
    sampled = sampled_steps(20_000, 0.05, 0.02, losses)
    assert sampled[:10] == list(range(1, 11))
    assert 0.005 < len(sampled) * 0.02 / (20_000 * 0.05) < 0.012


def test_samples_thin_out_and_crowd_round_a_spike_or_a_nan():
    surprises = {50_001: 9.0, 70_001: math.nan}
    sampled = sampled_steps(100_000, 1.0, 1e-4, lambda step: surprises.get(step, 1 + step % 3 / 100))
    assert len(sampled) < 1600 and sampled[:200] == list(range(1, 201))
    assert {*range(50_001, 50_005), *range(70_001, 70_005)} <= set(sampled)


def test_a_dear_gradient_is_measured_now_and_then():
    plan = budget.Budget()
    measured = []
    for step in range(1, 1101):
        plan.earn(0.1)
        if plan.wants_gradient(step):
            measured.append(step)
            plan.pay_for_gradient(step, 0.008)
    assert measured[:100] == list(range(1, 101)) and measured[100:] == list(range(112, 1101, 12))
