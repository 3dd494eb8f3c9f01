import time


def seconds(work, repeats=3):
    """The best of a few tries; work that takes over ten seconds is tried once."""
    times = []
    while len(times) < repeats and sum(times[:1]) < 10:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def spell(duration):
    return (
        f"{duration:.2f} s"
        if duration >= 1
        else f"{duration * 1e3:.3g} ms"
        if duration >= 1e-3
        else f"{duration * 1e6:.3g} µs"
    )


def race(what, ours, baseline, name, target=""):
    return what, f"{spell(ours)} ({baseline / ours:.1f}× as fast)", f"{name}: {spell(baseline)}", target
