"""Stepping in on a loop in this process, held bit for bit to the same loop edited by hand."""

import copy
import json
import math
import os
import signal
import socket
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from torch import nn

import optiviz
from optiviz.analysis.findings.diagnosis import Diagnosis
from optiviz.errors import InputError
from optiviz.player.interventions import read_change, read_condition, snapshots_to_offer
from optiviz.record.controls import Motion
from optiviz.record.finding import Fault, Finding
from optiviz.record.log import Log
from optiviz.recorder import recorder
from optiviz.recorder.steering import address, leader, snapshots
from optiviz.recorder.steering.link import Link
from optiviz.sources.followed import Followed
from optiviz.sources.opening import open_logged
from optiviz.sources.recording.feed import RecordingFeed
from tests.recordings import PREAMBLE, event

FILE = Path("run.optiviz")
STEPS = 12


class Viewer:
    """A player without its screen."""

    def __init__(self, path=FILE):
        self.source = Followed([RecordingFeed(Path(path))])
        self.focus = 0
        self.reports = []

    @property
    def controls(self):
        return self.source.controls(self.focus)

    @property
    def process(self):
        return self.controls and self.controls._process

    @property
    def history(self):
        return self.source.runs[self.focus].history

    def until(self, holds):
        for _ in range(12000):
            self.source._next_look = 0
            self.source.work(0.01)
            self.reports += self.source.take_reports()
            if holds():
                return self
            time.sleep(0.005)
        pytest.fail(f"it never came: {self.process and self.process.state} {self.reports}")

    def heard(self):
        """Until the script's process has all that was sent."""
        self.until(lambda: self.process)
        self.process.send("conditions", conditions=self.controls._script._sent.get(self.process.writer, []))
        return self.until(lambda: not {"conditions", "player"} & set(self.process.state.waiting))

    def break_at(self, text):
        self.controls.add_condition(read_condition(text, self.history))
        return self.heard()

    def paused_at(self, step):
        self.until(lambda: self.controls.standing.motion is Motion.PAUSED and self.history.last >= step)
        assert self.history.last == step

    def restore(self, step):
        self.until(lambda: step in [each.step for each in self.controls.snapshots()])
        self.controls.restore(next(each for each in self.controls.snapshots() if each.step == step))


@contextmanager
def watched():
    """The script listens from when it makes an optimizer."""
    with optiviz.recording(FILE, overwrite=True):
        viewer = Viewer()
        try:
            yield viewer
        finally:
            viewer.source.close()


@contextmanager
def meanwhile(viewer, act):
    def play():
        try:
            act()
        except BaseException:
            viewer.source.close()
            raise

    with ThreadPoolExecutor() as pool:
        played = pool.submit(play)
        yield
        played.result()


@pytest.fixture
def a_snapshot_at_every_step(monkeypatch):
    monkeypatch.setattr(leader, "_SHARE_FOR_SNAPSHOTS", math.inf)


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(4, 16), nn.BatchNorm1d(16), nn.Tanh(), nn.Linear(16, 16), nn.Linear(16, 2))


def loss_of(model):
    return model(torch.randn(8, 4)).sub(3).square().mean()


def two_groups(model, kind=torch.optim.AdamW, **options):
    matrices = [each for each in model.parameters() if each.dim() > 1]
    others = [each for each in model.parameters() if each.dim() == 1]
    return kind([{"params": matrices}, {"params": others, "weight_decay": 0.0, "lr": 0.03}], **{"lr": 0.01} | options)


def assert_same(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0, equal_nan=True)


def state_of(model, *optimizers):
    return copy.deepcopy([model.state_dict(), [each.state_dict()["state"] for each in optimizers]])


def recorded(run=0):
    source = open_logged([FILE])
    assert all(fact.startswith("changed by hand") for fact in source.facts(0))
    return source.runs[run].history


def marks(run=0):
    return [tuple(mark) for mark in recorded(run).marks]


def plain_loop(before=lambda step, model, optimizer: None, optimizer_for=two_groups, steps=STEPS):
    model = network()
    optimizer = optimizer_for(model)
    for step in range(1, steps + 1):
        before(step, model, optimizer)
        optimizer.zero_grad()
        loss_of(model).backward()
        optimizer.step()
    return state_of(model, optimizer)


def asking(viewer, requests):
    """A request that is heard before an update is carried out after it."""

    def before(step, *_):
        viewer.heard()
        if step in requests:
            requests[step]()
            viewer.heard()

    return before


def changing(viewer, by_step):
    def change(settings):
        return lambda: viewer.controls.change(settings, is_for_all=True)

    return asking(viewer, {step: change(settings) for step, settings in by_step.items()})


def test_a_viewer_alone_changes_no_bit(a_snapshot_at_every_step):
    alone = plain_loop()
    random_state = torch.get_rng_state()
    with watched() as viewer:
        seen = plain_loop(asking(viewer, {2: lambda: viewer.break_at("gradient_norm > 1e9")}))
        assert [each.step for each in viewer.heard().controls.snapshots()] == list(range(STEPS + 1))
    assert_same(seen, alone)
    assert torch.equal(random_state, torch.get_rng_state()) and marks() == []


SCHEDULERS = {
    "exponential": lambda optimizer: torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9),
    "lambda": lambda optimizer: torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 / (1 + step)),
    "one cycle": lambda optimizer: torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=STEPS + 1),
}


@pytest.mark.parametrize(("schedule", "rate"), [*((name, 0.01) for name in SCHEDULERS), ("lambda", torch.tensor(0.01))])
def test_a_scaled_rate_keeps_its_schedule(schedule, rate):
    def train(before, factor_at):
        model = network()
        optimizer = two_groups(model, lr=copy.copy(rate) + 0)
        scheduler = SCHEDULERS[schedule](optimizer)
        used = []
        for step in range(1, STEPS + 1):
            before(step)
            optimizer.zero_grad()
            loss_of(model).backward()
            rates = [group["lr"] for group in optimizer.param_groups]
            for group in optimizer.param_groups if factor_at(step) else ():
                group["lr"] = group["lr"] * factor_at(step)
            used.append(float(optimizer.param_groups[0]["lr"]))
            optimizer.step()
            for group, own in zip(optimizer.param_groups, rates) if factor_at(step) else ():
                group["lr"] = own
            scheduler.step()
        return state_of(model, optimizer), used

    by_hand, used = train(lambda _: None, lambda step: 0.3 if 3 < step <= 8 else None)
    with watched() as viewer:
        steered, _ = train(changing(viewer, {3: {"rate": 0.3}, 8: {"rate": None}}), lambda _: None)
    assert_same(steered, by_hand)
    assert recorded().series("rate").values.tolist() == used
    assert marks() == [(3, "rate ×0.3 from the next update"), (8, "the script's own rate from the next update")]


@pytest.mark.parametrize(("own", "groups"), [(0.01, [0]), (0.0, [0, 1])])
def test_decay_goes_to_the_groups_that_have_some(own, groups):
    def by_hand(step, _, optimizer):
        for group in groups if step == 5 else ():
            optimizer.param_groups[group]["weight_decay"] = 0.5

    def optimizer_for(model):
        return two_groups(model, weight_decay=own)

    expected = plain_loop(by_hand, optimizer_for)
    with watched() as viewer:
        assert_same(plain_loop(changing(viewer, {4: {"decay": 0.5}}), optimizer_for), expected)


def by_norm(parameters, limit):
    nn.utils.clip_grad_norm_(parameters, limit)


def by_value(parameters, limit):
    nn.utils.clip_grad_value_(parameters, clip_value=limit)


@pytest.mark.parametrize(
    ("clip", "own", "changed", "style"),
    [
        *((by_norm, None, 0.5, style) for style in ("plain", "closure", "scaler", "fused scaler")),
        (by_norm, 2.0, 0.5, "plain"),
        (by_norm, 2.0, 0.5, "fused scaler"),
        (by_norm, 0.5, math.inf, "closure"),
        (by_value, 1.0, 0.01, "scaler"),
        (by_value, 0.1, math.inf, "plain"),
    ],
)
def test_clipping_is_added_changed_and_removed(clip, own, changed, style):
    def train(before, limit_at):
        model = network()
        optimizer = two_groups(model, fused=style == "fused scaler")
        scaler = torch.amp.GradScaler("cpu", init_scale=1000.0, enabled="scaler" in style)
        norms = []

        def closure():
            optimizer.zero_grad()
            scaler.scale(loss_of(model)).backward()
            norms.append(math.hypot(*(each.grad.norm().item() for each in model.parameters())) / scaler.get_scale())
            if limit_at(step):
                scaler.unscale_(optimizer)
            if limit_at(step) not in (None, math.inf):
                clip(model.parameters(), limit_at(step))

        for step in range(1, STEPS + 1):
            before(step)
            if style == "closure":
                optimizer.step(closure)
            else:
                closure()
                scaler.step(optimizer)
                scaler.update()
        return state_of(model, optimizer), norms

    by_hand, norms = train(lambda _: None, lambda step: changed if 3 < step <= 9 else own)
    with watched() as viewer:
        steered, _ = train(changing(viewer, {3: {"clip": changed}, 9: {"clip": None}}), lambda _: own)
    assert_same(steered, by_hand)
    assert recorded().series("gradient_norm").values.tolist() == pytest.approx(norms, rel=1e-5)
    clipped = recorded().series("clipped")
    assert (5 in clipped.steps_of(torch.arange(len(clipped)).numpy())) == (changed != math.inf)


def test_a_step_that_raises_leaves_the_scripts_own_rate():
    with watched() as viewer:
        model = network()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        changing(viewer, {1: {"rate": 0.5}})(1)
        optimizer.step()
        for _ in range(2):
            with pytest.raises(ZeroDivisionError):
                optimizer.step(lambda: 1 / 0)
            assert optimizer.param_groups[0]["lr"] == 0.1


def test_what_cannot_be_changed_is_refused():
    with watched() as viewer:
        rprop = plain_loop(
            changing(viewer, {2: {"decay": 0.1}, 3: {"rate": -1}}), lambda m: torch.optim.Rprop(m.parameters())
        )
        refusals = [report.text for report in viewer.reports if report.is_refusal]
    assert refusals == ["this optimizer has no weight decay", "the rate's factor must be 0 or more"]
    assert_same(rprop, plain_loop(optimizer_for=lambda model: torch.optim.Rprop(model.parameters())))


class Counting(torch.optim.SGD):
    """With state among its settings, as Prodigy has."""

    def step(self):
        for group in self.param_groups:
            group["k"] = group.get("k", 0) + 1
            for parameter in group["params"]:
                parameter.grad /= group["k"]
        super().step()


OPTIMIZERS = {
    "adamw": two_groups,
    "adagrad": lambda model: torch.optim.Adagrad(model.parameters()),
    "counting": lambda model: Counting(model.parameters(), lr=0.01, momentum=0.9),
}


@pytest.mark.parametrize("kind", OPTIMIZERS)
@pytest.mark.parametrize("back_to", [0, 3])
def test_a_restore_equals_loading_a_checkpoint(back_to, kind, a_snapshot_at_every_step):
    saved = []

    def by_hand(step, model, optimizer):
        if step == back_to + 1:
            saved.extend(copy.deepcopy([model.state_dict(), optimizer.state_dict()]))
        if step == 2 and back_to == 0:  # the first snapshot comes after the first forward pass
            saved[0].update(copy.deepcopy(dict(model.named_buffers())))
        if step == 9:
            model.load_state_dict(saved[0])
            optimizer.load_state_dict(saved[1])

    places = []

    def note_places(step, model, optimizer):
        ask(step)
        state = [value for each in optimizer.state.values() for value in each.values()]
        places.append([each.data_ptr() for each in (*model.state_dict().values(), *(state if back_to else ()))])

    expected = plain_loop(by_hand, OPTIMIZERS[kind])
    with watched() as viewer:
        ask = asking(viewer, {8: lambda: viewer.restore(back_to)})
        assert_same(plain_loop(note_places, OPTIMIZERS[kind]), expected)
    assert places[7] == places[8]
    assert marks() == [(8, f"restored the weights and optimizer state of step {back_to}")]


def test_lbfgs_is_restored_with_its_lists(a_snapshot_at_every_step):
    def train(before):
        model = network()
        inputs = torch.randn(32, 4)
        optimizer = torch.optim.LBFGS(model.parameters(), lr=0.1, max_iter=3)

        def closure():
            optimizer.zero_grad()
            loss = model(inputs).sub(inputs[:, :2].sin()).square().mean()
            loss.backward()
            return loss

        for _ in before:
            optimizer.step(closure)
        return model.state_dict()

    with watched() as viewer:
        ask = asking(viewer, {5: lambda: viewer.restore(2)})
        steered = train(map(ask, range(1, 8)))
    assert_same(steered, train(range(4)))


def gan(before):
    torch.manual_seed(0)
    models = nn.ModuleList([nn.Sequential(nn.Linear(3, 8), nn.Tanh(), nn.Linear(8, 4)), network()])
    generator, critic = models
    optimizers = [torch.optim.Adam(each.parameters(), 0.01) for each in models]
    for step in range(1, STEPS + 1):
        before(step, models, optimizers)
        fake = generator(torch.randn(8, 3))
        optimizers[1].zero_grad()
        (critic(fake.detach()).mean() + loss_of(critic)).backward()
        optimizers[1].step()
        optimizers[0].zero_grad()
        critic(fake).square().mean().backward()
        optimizers[0].step()
    return state_of(models, *optimizers)


def test_a_gan_is_restored_together_even_from_a_pause_between_its_steps(a_snapshot_at_every_step):
    saved = []

    def by_hand(step, models, optimizers):
        if step == 4:
            saved.extend(copy.deepcopy([each.state_dict() for each in (models, *optimizers)]))
        if step == 8:
            for each, state in zip((models, *optimizers), saved):
                each.load_state_dict(state)
            optimizers[0].param_groups[0]["lr"] *= 0.5

    def act():
        viewer.until(lambda: is_armed and viewer.controls.standing.motion is Motion.PAUSED and viewer.history.last == 7)
        viewer.restore(3)
        viewer.focus = 1
        viewer.controls.change({"rate": 0.5}, is_for_all=False)
        viewer.until(lambda: viewer.controls.standing.changes == ("rate ×0.5 (Adam 0)",))
        viewer.controls.resume()

    def arm(step, *_):
        if step == 1:
            viewer.heard()
        if step == 3:
            viewer.until(lambda: len(viewer.source.runs) == 2).break_at("step = 7")
            is_armed.append(True)

    expected = gan(by_hand)
    is_armed = []
    with watched() as viewer, meanwhile(viewer, lambda: (wait_for(is_armed), act())):
        assert_same(gan(arm), expected)
    restored = (7, "restored the weights and optimizer state of step 3")
    assert marks(0) == [(7, "paused: step = 7"), restored, (7, "resumed")]
    assert marks(1) == [(6, "paused: step = 7"), restored, (7, "rate ×0.5 from the next update"), (7, "resumed")]


def wait_for(flag):
    for _ in range(6000):
        if flag:
            return
        time.sleep(0.01)


@contextmanager
def stopping_at(condition, act):
    """Gives what to call before each update. `act` is given the viewer, in a thread, once the breakpoint is set."""
    is_armed = []

    def before(step, *_):
        if step == 1:
            viewer.heard().break_at(condition)
            is_armed.append(True)

    with watched() as viewer, meanwhile(viewer, lambda: (wait_for(is_armed), act(viewer))):
        yield before


def test_single_updates_and_a_viewer_that_leaves():
    def act(viewer):
        viewer.paused_at(4)
        viewer.controls.take_one_update()
        viewer.paused_at(5)
        viewer.controls.take_one_update()
        viewer.controls.take_one_update()
        viewer.paused_at(7)
        viewer.break_at("step = 9")
        viewer.source.close()

    with stopping_at("step >= 4", act) as before:
        stepped = plain_loop(before)
    assert_same(stepped, plain_loop())
    assert marks() == [(4, "paused: step >= 4"), (7, "resumed, since the player left")]


@pytest.mark.parametrize(
    ("condition", "stops"),
    [
        ("loss > 500", [150, 170]),
        ("gradient_norm >= 500", [150, 170]),
        ("lr < 0.001", [160]),
        ("loss not finite", [180]),
        ("gradient_norm is nan", [180]),
        ("val_loss <= 5", [175]),
    ],
)
def test_a_condition_stops_at_the_very_update(condition, stops, monkeypatch):
    monkeypatch.setattr("optiviz.recorder.training.budget._MOST_FOR_GRADIENTS", 1e-9)

    def act(viewer):
        for step in stops:
            viewer.paused_at(step)
            assert reached[-1] == step
            viewer.controls.resume()

    reached = []
    with stopping_at(condition, act) as before:
        model = network()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
        scaler = torch.amp.GradScaler("cpu", init_scale=4.0)
        for step in range(1, 185):
            before(step)
            reached.append(step)
            optimizer.param_groups[0]["lr"] = 1e-9 if step >= 160 else 0.001
            factor = {150: 1e3, 151: 1e3, 170: 1e4, 180: math.nan}.get(step, 1)
            optimizer.zero_grad()
            scaler.scale(
                model(torch.randn(8, 4)).square().mean().add(model[0].bias.sum().abs() + 1) * factor
            ).backward()
            scaler.step(optimizer)
            scaler.update()
            optiviz.log({"eval/loss": torch.tensor(180.0 - step)})
            if step == 5:
                time.sleep(0.5 * ("val" in condition))  # for the player to learn what the script calls it
    assert [step for step, text in marks() if text.startswith("paused")] == stops


def test_a_new_finding_pauses_the_script(monkeypatch, a_snapshot_at_every_step):
    findings = [Finding(Fault.EVAL_MODE, 1, "", "")]
    monkeypatch.setattr(Diagnosis, "latest", lambda *_: findings)

    def before(step, *_):
        if step == 2:
            viewer.until(lambda: viewer.history.last).heard().controls.break_on_findings(True)
        if step == 6:
            findings.append(Finding(Fault.RATE_TOO_HIGH, 3, "", ""))
        if step <= 6:
            viewer.heard().heard()
        if step == 6:
            is_found.append(True)

    def act():
        wait_for(is_found)
        viewer.paused_at(6)
        offered = snapshots_to_offer(viewer.controls, cursor=6)
        assert offered[0].step == 2 and offered[-1][1:] == (6, True)
        assert snapshots_to_offer(viewer.controls, cursor=4)[0].step == 4
        viewer.controls.resume()

    is_found = []
    with watched() as viewer, meanwhile(viewer, act):
        plain_loop(before)
    assert marks() == [(6, "paused: rate too high"), (6, "resumed")]


def test_ctrl_c_ends_a_paused_script_and_its_own_handler_ends_the_pause():
    def act(viewer):
        viewer.paused_at(3)
        viewer.controls.stop()

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), stopping_at("step = 3", act) as before:
            plain_loop(before)
        assert recorded().last == 3 and marks()[-1] == (3, "stopped from the player")

        heard = []
        handler = lambda *_: heard.append(True)  # noqa: E731
        signal.signal(signal.SIGINT, handler)
        with stopping_at("step = 3", act) as before:
            plain_loop(before)
        assert heard and marks()[-1] == (3, "resumed, since the script was told to end")
        assert signal.getsignal(signal.SIGINT) is handler
    finally:
        signal.signal(signal.SIGINT, earlier)


def test_snapshots_keep_to_the_budget_and_outlast_nan(monkeypatch, a_snapshot_at_every_step):
    monkeypatch.setenv(snapshots.BUDGET_VARIABLE, "2")
    with watched() as viewer:
        model = nn.Linear(250, 250)  # 0.251 MB
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
        viewer.heard()
        for step in range(1, 301):
            optimizer.zero_grad()
            (model(torch.randn(250)).sum() * (math.nan if step > 200 else 1)).backward()
            optimizer.step()
        viewer.until(lambda: viewer.history.last == 300 and len(viewer.controls.snapshots()) == 6)
        steps = [each.step for each in viewer.heard().controls.snapshots()]
        assert len(steps) == 6 and steps[0] == 0 and steps[-1] == 200 and 50 < steps[2] < 195


def test_a_model_that_does_not_fit_says_so(monkeypatch):
    monkeypatch.setenv(snapshots.BUDGET_VARIABLE, "1")
    with watched() as viewer:
        optimizer = torch.optim.SGD(nn.Linear(1000, 1000, bias=False).parameters(), lr=0.01)
        viewer.heard()
        optimizer.step()
        with pytest.raises(InputError, match="do not fit in 1 MB; start it with OPTIVIZ_SNAPSHOT_MB=8"):
            viewer.heard().controls.snapshots()


def test_nothing_is_copied_or_called_with_no_viewer(a_snapshot_at_every_step, monkeypatch):
    monkeypatch.setattr("optiviz.recorder.training.hooks.live", lambda _: [])  # other tests' optimizers
    with optiviz.recording(FILE):
        model = network()
        optimizer = two_groups(model)
        for _ in range(3):
            optimizer.step()
        steering = recorder.active[0]._hooks._steering
        assert not steering.is_engaged and not steering._snapshots.usable()
        viewer = Viewer().heard()
        optimizer.step()
        assert [each.step for each in viewer.heard().controls.snapshots()] == [4]
        viewer.source.close()


def test_the_socket_is_private_and_goes_with_the_script():
    with watched() as viewer:
        optimizer = two_groups(network())
        (listens,) = viewer.heard().source.feeds[0].listeners.values()
        path = Path(listens.address)
        assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
        for nonsense in (
            b"\x80\x04K\x01.\n",
            b"[]\n",
            b'{"kind": "pause"}\n',
            b'{"kind":"player"}\n{"kind":"change","settings":3}\n',
        ):
            with socket.socket(socket.AF_UNIX) as caller:
                caller.connect(str(path))
                caller.sendall(nonsense)
                while caller.recv(4096):
                    pass
        child = os.fork()
        if not child:
            steering = recorder.active[0]._hooks._steering
            os._exit(steering._role.leader is not None)
        assert os.waitpid(child, 0)[1] == 0
        optimizer.step()
        assert viewer.heard().controls.snapshots()

        Path("copy.optiviz").write_bytes(FILE.read_bytes())
        stranger = Viewer("copy.optiviz").until(lambda: True)
        with pytest.raises(InputError, match="copy of the recording"):
            stranger.controls.pause()
    assert not path.parent.exists() and recorded().last == 1


@pytest.mark.parametrize("where", ["another folder", "open folder", "another host", "another program"])
def test_a_recording_cannot_make_the_player_write_to_a_socket(where):
    FILE.write_bytes(PREAMBLE)
    path = address.new_address("test", address.socket_name(FILE.stat(), 1))
    if where == "another folder":
        path = path.parent.rename(path.parent.with_name(f"other-{path.parent.name}")) / path.name
    path.parent.chmod(0o755 if where == "open folder" else 0o700)
    host = "elsewhere" if where == "another host" else socket.gethostname()
    with FILE.open("ab") as file:
        file.write(event("control", host=host, address=str(path)))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        listener.setblocking(False)
        try:
            viewer = Viewer().until(lambda: True)
            if where == "another program":
                link = Link(listener.accept()[0])
                viewer.controls.pause()
                link.socket.sendall(json.dumps({"kind": "script", "writer": 2}).encode() + b"\n")
                viewer.until(lambda: True)
                assert link.socket.recv(100) == b""
                link.close()
            else:
                with pytest.raises(BlockingIOError):
                    listener.accept()
                with pytest.raises(InputError):
                    viewer.controls.pause()
        finally:
            address.remove(path)


@pytest.mark.parametrize("text", ["", "loss", "loss >", "> 3", "loss != 3", "loss > x", "time > 3", "1 < loss < 2"])
def test_bad_conditions_are_refused(text):
    with pytest.raises(InputError):
        read_condition(text, Log())


@pytest.mark.parametrize(("setting", "text"), [("rate", "-1"), ("rate", "off"), ("decay", "-1e-3"), ("clip", "0")])
def test_bad_changes_are_refused(setting, text):
    with pytest.raises(InputError):
        read_change(setting, text)
