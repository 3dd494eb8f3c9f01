"""The data, the network and the training loop of an exported script."""

import inspect
import io
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from optiviz.engine.network.setup import dataset_for, loss_for, mlp_for
from optiviz.engine.plan import Plan
from optiviz.engine.torch.network import TorchNetworkStepper
from optiviz.engine.torch.users_model import builder_arguments, load_source
from optiviz.export.script.parts import limit_constants
from optiviz.export.script.torch_run import reference, stepper_at
from optiviz.files import write_atomically
from optiviz.problems.data import generators
from optiviz.problems.data.datasets import BUNDLED
from optiviz.problems.network.activations import ACTIVATIONS
from optiviz.problems.network.torch_models import dropout_rates, make_dense, set_gradients

RULE_ON_A_NETWORK = """
class ByRule:
    def __init__(self, params, rule):
        self.params, self.rule = params, rule
        self.states = [{} for _ in params]
        self.t = 0

    def train(self, phase, done):
        self.settings = settings_after(phase, done)

    def step(self, backward):
        self.t += 1
        for p in self.params:
            p.grad = None
        backward()
        for p, state in zip(self.params, self.states):
            if p.grad is not None:
                w = p.detach().numpy()
                w[...] = self.rule(w.copy(), p.grad.numpy(), self.t, state, **self.settings)

    def eval(self):
        pass
"""
_BUILT_IN = """
def make_model():
    layers = torch.nn.ModuleList(torch.nn.Linear(a, b) for a, b in zip(SIZES, SIZES[1:])).to(DTYPE)
    rng = np.random.default_rng(SEED)
    if INIT == "after_data":
        rng.bit_generator.state = data_rng.bit_generator.state
    for layer in layers if INIT != "torch" else ():
        drawn = rng.normal(0, 1 / np.sqrt(layer.in_features), (layer.in_features, layer.out_features))
        layer.weight.data[:], layer.bias.data[:] = torch.from_numpy(drawn.T), 0

    def forward(h, masks=()):
        for index, layer in enumerate(layers[:-1]):
            h = ACTIVATION(layer(h.flatten(1)))
            h = h * masks[index] if masks else h
        return layers[-1](h.flatten(1))

    return layers, forward
"""
_USERS = """
def make_model():
    source = {source}  # afresh, so that no run trains another's weights
    seed_all()
    model = {model}
    if any(p.is_floating_point() and p.dtype != DTYPE for p in model.parameters()):
        model.to(DTYPE)
    model.cpu()
    model.eval()
    if any(map(torch.nn.parameter.is_lazy, [*model.parameters(), *model.buffers()])):
        model(X[:2].clone())

    def forward(h, masks=()):
        return model(h.clone())

    return model, forward
"""
_LOOP = """
def train(name, make_optimizer, phases, patience=None, is_rule=False):
    seed_all()
    model, forward = make_model()
    params = [p for p in model.parameters() if p.requires_grad]
    optimizer, t, status = make_optimizer(params), 0, "out_of_steps"
    order, drop, shake = (np.random.default_rng(seed) for seed in (BATCH_SEED, [SEED, 1], [SEED, 2]))
    has_batch_norm = any(isinstance(part, torch.nn.modules.batchnorm._BatchNorm) for part in model.modules())
    least = 2 if has_batch_norm else 1

    def flat(tensors):
        return torch.cat([tensor.detach().to_dense().flatten() for tensor in tensors]).numpy()

    @torch.no_grad()
    def measure(epoch):
        model.eval()
        generators = torch.get_rng_state(), np.random.get_state(), random.getstate()
        buffers = {name: buffer.clone() for name, buffer in model.named_buffers()}
        out = forward(X).double()
        for restore, state in zip((torch.set_rng_state, np.random.set_state, random.setstate), generators):
            restore(state)
        for name, saved in buffers.items():
            if model.get_buffer(name).shape == saved.shape:
                model.get_buffer(name).copy_(saved)
        found = {"epoch": epoch, "weight_norm": float(np.linalg.norm(flat(params).astype(float)))}
        for part, rows in (("", slice(TRAIN)), ("val_", slice(TRAIN, None)))[: 1 + (len(X) > TRAIN)]:
            found[part + "loss"] = loss_of(out[rows], Y[rows]).item()
            if not Y.is_floating_point():
                found[(part or "train_") + "accuracy"] = (out[rows].argmax(1) == Y[rows]).double().mean().item()
        return found

    kept = first = measure(0)
    for epoch in range(EPOCHS):
        phase = phases[max(at for at in phases if at <= epoch)]
        model.train()
        optimizer.train(phase, epoch)
        for layer, attribute in dropout_rates(model) if "dropout" in phase else ():
            setattr(layer, attribute, phase["dropout"])
        cuts = list(range(0, max(1, TRAIN - least + 1), phase["batch_size"]))[1:]
        for rows in np.split(order.permutation(TRAIN) if cuts else np.arange(TRAIN), cuts):
            t, p = t + 1, phase.get("dropout")
            masks = [torch.tensor((drop.random((n, len(rows))) >= p).T / (1 - p)).to(DTYPE) for n in HIDDEN if p]
            draws = shake.standard_normal(len(flat(params))).astype(flat(params).dtype) if "noise" in phase else 0

            def backward():
                loss = loss_of(forward(X[rows], masks), Y[rows])
                if "l2" in phase:
                    loss = loss + 0.5 * phase["l2"] * sum((w**2).sum() for w in params)
                loss.backward()
                if is_rule:
                    make_dense(params)
                if "noise" in phase or "clip" in phase:
                    g = flat([torch.zeros_like(w) if w.grad is None else w.grad for w in params])
                    set_gradients(params, treated(g, phase, draws))
                return loss.detach()

            optimizer.step(backward)
        optimizer.eval()
        now = measure(epoch + 1)
        is_in_reach = now["weight_norm"] <= DIVERGED_ABOVE or (now["loss"] < first["loss"] and not LIMIT_IS_STRICT)
        if not (is_in_reach and np.isfinite(now["loss"])):
            kept, status = now, "diverged"
            break
        kept = now if not patience or now["val_loss"] < kept["val_loss"] else kept
        if patience and epoch + 1 - kept["epoch"] >= patience:
            status = "stopped_early"
            break
    print(f"{name}: {status}, steps {t}, " + ", ".join(f"{key} {value!r}" for key, value in kept.items()))
"""


def _bundled_data(plan: Plan) -> str:
    table, data = plan.data, dataset_for(plan)
    assert table is not None and table.name is not None
    source = BUNDLED[table.name]
    noise = source.noise if table.noise is None else table.noise
    make = source.generate or generators.from_scikit_learn
    arguments = (
        f"{table.samples or source.samples}, {noise!r}, data_rng, {table.seed}"
        if source.generate
        else repr(table.name.replace("-", "_"))
    )
    scaled = []
    if table.standardise:
        scaled = ["X"] if data.classes else ["X", "Y"]
    lines = [
        f"data_rng = np.random.default_rng({table.seed})",
        f"X, Y = {make.__name__}({arguments})",
        *["Y = np.unique(Y, return_inverse=True)[1]" if data.classes else "Y = Y.astype(float)"] * bool(table.task),
        f"train_rows, held_rows = split_rows(Y, {table.validation!r}, {data.is_stratified}, {table.seed})",
        *(f"{name} = standardised({name}, *mean_and_deviation({name}[train_rows]))" for name in scaled),
        "rows = np.concatenate([train_rows, held_rows])",
        f"X = torch.tensor(X[rows].astype({plan.network.dtype!r}))",
        f"Y = torch.tensor(Y[rows].astype({data.targets.dtype.name!r}))",
    ]
    functions: list[Callable[..., Any]] = [make, generators.split_rows]
    if scaled:
        functions += [generators.mean_and_deviation, generators.standardised]
    return "\n\n".join([*map(inspect.getsource, functions), "\n".join(lines)])


def _saved_data(plan: Plan, script: Path) -> tuple[str, str]:
    """Data of the user's own goes beside the script, as it was prepared for training."""
    data, out = dataset_for(plan), io.BytesIO()
    names = (script.with_name(f"{script.stem}-data{f'-{n}' if n > 1 else ''}.npz") for n in count(1))
    np.savez_compressed(out, X=data.inputs, Y=data.targets)
    path = next(name for name in names if not name.exists() or name.read_bytes() == out.getvalue())
    write_atomically(path, out.getvalue())
    loaded = f"np.load(Path(__file__).with_name({path.name!r}))"
    source = f"from pathlib import Path\n\nX, Y = map(torch.tensor, {loaded}.values())"
    return source, f"the script reads its data from {path}"


def _built_in_model(plan: Plan) -> list[str]:
    lines = [
        f"SIZES = {list(mlp_for(plan).sizes)}",
        "HIDDEN = SIZES[1:-1]",
        f"INIT = {plan.network.init!r}",
        f"ACTIVATION = torch.nn.{ACTIVATIONS[plan.network.activation].torch_name}()",
    ]
    return ["\n".join(lines), _BUILT_IN]


def _users_model(plan: Plan, takes_integers: bool) -> list[str]:
    lines = ["HIDDEN = []"]
    if takes_integers:
        lines.append("X = X.long()")
    source = load_source(plan)
    made = "source" if isinstance(source, nn.Module) else f"source(*{builder_arguments(source, plan)})"
    if not plan.network.model.version:  # an installed module is imported only once
        made = f"copy.deepcopy({made})"
    return ["\n".join(lines), _USERS.format(source=reference(plan.network.model), model=made)]


def network_source(plan: Plan, script: Path) -> tuple[str, str]:
    """The source, and any advice that goes with it."""
    if plan.network.model:
        reference(plan.network.model)
        stepper = stepper_at(plan, 0)
        assert isinstance(stepper, TorchNetworkStepper)
        plan = stepper.plan  # with the model's own dtype
        model = _users_model(plan, takes_integers=not stepper.inputs.is_floating_point())
    else:
        model = _built_in_model(plan)
    assert plan.data is not None
    data = dataset_for(plan)
    constants: dict[str, float] = {"EPOCHS": plan.budget, "TRAIN": data.train_count}
    constants |= {"SEED": plan.seed, "BATCH_SEED": plan.batch_seed, **limit_constants(plan)}
    lines = [f"{name} = {value!r}" for name, value in constants.items()]
    lines.append(f"DTYPE = torch.{plan.network.dtype}")
    squared_error = f"{loss_for(plan).scale!r} * torch.nn.functional.mse_loss(out.reshape(-1), y.to(out.dtype))"
    loss = "def loss_of(out, y):\n    return " + (
        "torch.nn.functional.cross_entropy(out, y)" if data.classes else squared_error
    )
    source, advice = (_bundled_data(plan), "") if plan.data.name else _saved_data(plan, script)
    functions: list[Callable[..., Any]] = [dropout_rates, make_dense, set_gradients]
    shared = ["Array = np.ndarray", *map(inspect.getsource, functions)]
    pieces = [source, "\n".join(lines), loss, *model, *shared, _LOOP]
    return "\n\n\n".join(piece.strip() for piece in pieces), advice
