"""A table of actions, as Textual's bindings and as the footer's hints."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from rich.cells import cell_len
from textual.binding import ActiveBinding, Binding

from optiviz.record.source import Need

_ARROWS = {"left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "esc"}
_FOOTER_GAP = 2


class Offers(Protocol):
    def offers(self, needs: Iterable[Need]) -> bool: ...


class Hint(NamedTuple):
    """An entry in the footer."""

    keys: str
    label: str
    rank: int = 9  # a narrow footer keeps the lowest
    is_pinned: bool = False  # always there, at the end

    @property
    def width(self) -> int:
        return cell_len(f"{self.keys} {self.label}") + _FOOTER_GAP


@dataclass(frozen=True)
class Action:
    key_names: str  # parted by spaces
    text: str
    run: Callable[[Any], object]  # is given the screen
    hint: Hint | None = None
    needs: tuple[Need, ...] = ()  # of the source that is shown
    screen: type[Offers] | None = None
    group: str = ""

    @property
    def keys(self) -> list[str]:
        return self.key_names.split()

    @property
    def keys_text(self) -> str:
        key = self.keys[0]
        return key if len(key) == 1 else "+".join(_ARROWS.get(part, part) for part in key.split("+"))

    @property
    def searchable_text(self) -> str:
        return f"{self.text} {self.hint.label if self.hint else ''} {self.keys_text}"

    def applies_to(self, screen: object) -> bool:
        return self.screen is not None and isinstance(screen, self.screen) and screen.offers(self.needs)


class KeyTable:
    def __init__(self, actions: Sequence[Action]) -> None:
        self.actions = actions
        self._by_binding = {f"perform({index})": action for index, action in enumerate(actions)}

    def available(self, screen: object) -> list[Action]:
        return [action for action in self.actions if action.applies_to(screen)]

    def bindings(self) -> list[Binding]:
        """For an app with an `action_perform`. With priority, they run in the order in which keys came."""
        bindings = []
        for call, action in self._by_binding.items():
            first, *others = ("comma" if key == "," else key for key in action.keys)
            if action.hint:
                bindings.append(Binding(first, call, action.hint.label, key_display=action.hint.keys, priority=True))
            else:
                bindings.append(Binding(first, call, priority=True))
            bindings += [Binding(key, call, priority=True) for key in others]
        return bindings

    def for_footer(self, active: dict[str, ActiveBinding], width: int) -> dict[str, ActiveBinding]:
        """The same bindings in the order of their hints, and with the hints that do not fit hidden."""
        hints = {}
        for key, each in active.items():
            action = self._by_binding.get(each.binding.action)
            if each.binding.show and action and action.hint:
                hints[key] = action.hint
        room = width - 1 - sum(hint.width for hint in hints.values() if hint.is_pinned)
        shown = {}
        for key, hint in sorted(hints.items(), key=lambda item: (item[1].is_pinned, item[1].rank)):
            if hint.is_pinned:
                shown[key] = active[key]
            elif hint.width <= room:
                shown[key] = active[key]
                room -= hint.width
        hidden = {key: _without_hint(each) for key, each in active.items() if key not in shown}
        return shown | hidden


def _without_hint(active: ActiveBinding) -> ActiveBinding:
    return active._replace(binding=replace(active.binding, show=False)) if active.binding.show else active
