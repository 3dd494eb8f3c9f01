"""The data, the network and the training loop of an exported script."""

import inspect
import io
from itertools import count
from pathlib import Path

import numpy as np

from optiviz.engine.network_setup import dataset_for, loss_for, mlp_for
from optiviz.engine.plan import Plan
from optiviz.engine.stopping import Stop
from optiviz.export.script_parts import reference
from optiviz.files import write_atomically
from optiviz.problems import generators
from optiviz.problems.activations import ACTIVATIONS
from optiviz.problems.datasets import BUNDLED

_BUILT_IN = """
def make_model():
    torch.manual_seed(SEED)
    layers = torch.nn.ModuleList(torch.nn.Linear(a, b) for a, b in zip(SIZES, SIZES[1:])).to(X.dtype)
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
    torch.manual_seed(SEED)
    needed = [p for p in inspect.signature(BUILD).parameters.values() if p.default is p.empty and p.kind <= 1]
    model = BUILD(*[SIZES[0], SIZES[-1]][: len(needed)]).to(X.dtype)

    def forward(h, masks=()):
        return model(h)

    return model, forward
"""
_LOOP = """
def train(name, make_optimizer, phases, patience=None):
    model, forward = make_model()
    params = [p for p in model.parameters() if p.requires_grad]
    update, t, status = make_optimizer(params), 0, "out_of_steps"
    order, drop, shake = (np.random.default_rng(seed) for seed in (BATCH_SEED, [SEED, 1], [SEED, 2]))
    least = 1 + any("BatchNorm" in type(part).__name__ for part in model.modules())

    def flat(tensors):
        return torch.cat([tensor.detach().flatten() for tensor in tensors]).numpy()

    @torch.no_grad()
    def measure(epoch):
        model.eval()
        out = forward(X).double()
        found = {"epoch": epoch, "weight_norm": float(np.linalg.norm(flat(params).astype(float)))}
        for part, rows in (("", slice(TRAIN)), ("val_", slice(TRAIN, None)))[: 1 + (len(X) > TRAIN)]:
            found[part + "loss"] = loss_of(out[rows], Y[rows]).item()
            if not Y.is_floating_point():
                found[(part or "train_") + "accuracy"] = (out[rows].argmax(1) == Y[rows]).double().mean().item()
        model.train()
        return found

    kept = measure(0)
    for epoch in range(EPOCHS):
        phase = phases[max(at for at in phases if at <= epoch)]
        cuts = list(range(0, max(1, TRAIN - least + 1), phase["batch_size"]))[1:]
        for rows in np.split(order.permutation(TRAIN) if cuts else np.arange(TRAIN), cuts):
            t, p = t + 1, phase.get("dropout")
            masks = [torch.tensor((drop.random((n, len(rows))) >= p).T / (1 - p)).to(X.dtype) for n in SIZES[1:-1] if p]
            draws = shake.standard_normal(len(flat(params))).astype(flat(params).dtype) if "noise" in phase else 0
            for part in model.modules() if p else ():
                part.p = p
            seen = {}

            def evaluate(_):
                if (key := flat(params).tobytes()) not in seen:
                    with torch.enable_grad():
                        loss = loss_of(forward(X[rows], masks), Y[rows])
                        if "l2" in phase:
                            loss = loss + 0.5 * phase["l2"] * sum((w**2).sum() for w in params)
                        g = flat(torch.autograd.grad(loss, params, materialize_grads=True))
                    seen[key] = loss.detach(), treated(g, phase, draws)
                return seen[key][0], seen[key][1].copy()

            if (moved := update(flat(params), evaluate, t, settings_after(phase, epoch))) is not None:
                torch.nn.utils.vector_to_parameters(torch.tensor(moved).to(X.dtype), params)
        now = measure(epoch + 1)
        if not (now["weight_norm"] <= DIVERGED_ABOVE and np.isfinite(now["loss"])):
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
    lines = [
        f"data_rng = np.random.default_rng({table.seed})",
        f"X, Y = {make.__name__}({arguments})",
        *["Y = np.unique(Y, return_inverse=True)[1]" if data.classes else "Y = Y.astype(float)"] * bool(table.task),
        f"train_rows, held_rows = split_rows(Y, {table.validation!r}, {data.is_stratified}, {table.seed})",
        *[f"{name} = standardised({name}, train_rows)" for name in "XY"[: 1 + (not data.classes)] if table.standardise],
        "rows = np.concatenate([train_rows, held_rows])",
        f"X = torch.tensor(X[rows].astype({plan.network.dtype!r}))",
        f"Y = torch.tensor(Y[rows].astype({data.targets.dtype.name!r}))",
    ]
    functions = [make, generators.split_rows, *[generators.standardised] * table.standardise]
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


def network_source(plan: Plan, script: Path) -> tuple[str, str]:
    """The source, and any advice that goes with it."""
    assert plan.data is not None
    data, network = dataset_for(plan), plan.network
    constants = {
        "EPOCHS": plan.budget,
        "TRAIN": data.train_count,
        "SIZES": list(mlp_for(plan).sizes),
        "INIT": network.init,
    }
    constants |= {"SEED": plan.seed, "BATCH_SEED": plan.batch_seed, "DIVERGED_ABOVE": Stop(plan.stop).limit}
    lines = [f"{name} = {value!r}" for name, value in constants.items()]
    lines.append(
        f"BUILD = {reference(network.model)}"
        if network.model
        else f"ACTIVATION = torch.nn.{ACTIVATIONS[network.activation].torch_name}()"
    )
    squared_error = f"{loss_for(plan).scale!r} * torch.nn.functional.mse_loss(out.reshape(-1), y.to(out.dtype))"
    loss = "def loss_of(out, y):\n    return " + (
        "torch.nn.functional.cross_entropy(out, y)" if data.classes else squared_error
    )
    source, advice = (_bundled_data(plan), "") if plan.data.name else _saved_data(plan, script)
    pieces = [source, "\n".join(lines), loss, _USERS if network.model else _BUILT_IN, _LOOP]
    return "\n\n\n".join(piece.strip() for piece in pieces), advice
