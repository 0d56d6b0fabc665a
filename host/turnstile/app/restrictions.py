"""What holds a job back. It is saved with each run, and lasts until a person lifts it by name."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from turnstile.app.flags import Flags, parse_rule
from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.config.settings import Settings
from turnstile.core.choices import Mode
from turnstile.core.gate.policy import Policy, Rule

LOOSE_TO_STRICT: tuple[Mode, ...] = ("allow-all", "default", "ask-all", "read-only")


def stricter(one: Mode, other: Mode) -> Mode:
    return max(one, other, key=LOOSE_TO_STRICT.index)


@dataclass(frozen=True)
class Restrictions:
    """A mode that may not be loosened unasked, and deny and ask rules."""

    mode: Mode = "allow-all"
    rules: tuple[Rule, ...] = ()

    @staticmethod
    def in_force(policy: Policy, settings: Settings) -> Restrictions:
        return Restrictions(policy.mode, _holding_back(policy.rules, settings))

    @staticmethod
    def from_launch(launch: Json) -> Restrictions:
        if saved := launch.get("restrictions"):
            kept = (Rule(**rule | {"spared": tuple(rule.get("spared", ()))}) for rule in saved["rules"])
            return Restrictions(saved["mode"], tuple(kept))
        flags = Flags.from_json(launch)  # Format 1 saved the flags alone.
        rules = [parse_rule(text, "deny") for text in flags.deny]
        if not any(path.exists() for path in flags.config_files):
            return Restrictions(flags.permission_mode or "allow-all", tuple(rules))
        settings = flags.load()
        return Restrictions(settings.permissions.mode, _holding_back(settings.rules, settings))

    def to_json(self) -> Json:
        return {"mode": self.mode, "rules": [vars(rule) for rule in self.rules]}

    def not_from(self, files: Collection[str]) -> Restrictions:
        """A file that is read again speaks for itself: taking a rule out of it lifts that rule."""
        return replace(self, rules=tuple(rule for rule in self.rules if rule.source not in files))

    def lifted(self, names: Sequence[str], *, mode_too: bool) -> Restrictions:
        """A rule is named as for --deny: by its pattern, or by 'PATTERN when CONDITION'."""
        for name in names:
            if not any(_is_named(rule, name) for rule in self.rules):
                kept = "; ".join(map(str, self.rules)) or "none"
                raise UsageError(
                    f"This conversation keeps no rule for '{name}' that could be lifted. It keeps: {kept}. "
                    "A rule in a file that is in use is lifted by taking it out of the file."
                )
        rules = tuple(rule for rule in self.rules if not any(_is_named(rule, name) for name in names))
        return Restrictions(rules=rules) if mode_too else Restrictions(self.mode, rules)

    def beyond(self, settings: Settings) -> list[str]:
        """Those that the settings would not bring, each in words and with the way to lift it."""
        notices = [
            f"This conversation keeps its rule '{rule}'. --lift {shlex.quote(rule.tool)} drops it."
            for rule in self.rules
            if rule not in settings.rules
        ]
        if stricter(self.mode, settings.permissions.mode) != settings.permissions.mode:
            notices.insert(0, f"This conversation keeps its {self.mode} mode. --permission-mode MODE changes that.")
        return notices


def _holding_back(rules: Sequence[Rule], settings: Settings) -> tuple[Rule, ...]:
    return tuple(dict.fromkeys(rule for rule in (*rules, *settings.withheld) if rule.action != "allow"))


def _is_named(rule: Rule, name: str) -> bool:
    named = parse_rule(name, rule.action)
    return named.tool == rule.tool and named.when in (None, rule.when)
