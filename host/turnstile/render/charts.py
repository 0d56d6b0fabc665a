"""What `/context`, `/cost` and `/trace` draw. Each is a Rich renderable that fits the width it is given."""

from collections.abc import Mapping
from functools import partial

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from turnstile.base.wire import prompt_tokens
from turnstile.core.spend import Spend
from turnstile.render.figures import count, dollars
from turnstile.render.grid import Align, Rows, measure, plain_cell
from turnstile.render.lines import BOLD, FAINT, MUTED, PLAIN, PRIMARY, Drawn, Line, Part, PartsView, clip, plain

FIGURES, WIDEST_LABEL, WIDEST_BAR = 14, 32, 60
COLUMNS = ("Model", "Turns", "Input", "Cached", "Output", "Spent", "Saved")


def context_chart(parts: dict[str, int], window: int | None) -> PartsView:
    used = sum(parts.values())
    if not used:
        return PartsView(plain("The context is empty.", MUTED))
    column = min(WIDEST_LABEL, max(map(cell_len, [*parts, "window used"])))
    title = f"Context: about {count(used)} tokens" + (f" of {count(window)}" if window else "")
    chart = plain(title, BOLD)
    if window:
        chart += [Drawn("window used", partial(_bar, "window used", column, used, window, PLAIN)), *plain("")]
    chart += [Drawn(name, partial(_bar, name, column, size, used, PRIMARY)) for name, size in parts.items()]
    return PartsView(chart)


def cost_table(by_model: Mapping[str, Spend]) -> PartsView:
    if not by_model:
        return PartsView(plain("Nothing has been spent yet.", MUTED))
    spends = by_model.values()
    total = Spend(
        turns=sum(spend.turns for spend in spends),
        known_cost=sum(spend.known_cost for spend in spends),
        cache_saving=sum(spend.cache_saving for spend in spends),
        unpriced=any(spend.unpriced for spend in spends),
    )
    for spend in spends:
        total.usage.update(spend.usage)
    rows = [_cost_row(*item) for item in by_model.items()] + [_cost_row("Total", total)] * (len(by_model) > 1)
    aligns: list[Align] = ["right" if index else "left" for index in range(len(COLUMNS))]
    table: list[Part] = [Rows(COLUMNS, tuple(aligns), measure(COLUMNS, rows), tuple(rows), plain_cell)]
    notes = ["Saved: how much more it would have cost without the cache."]
    if total.cache_saving < 0:
        notes.append("Writing to the cache costs extra, which later turns earn back.")
    if total.unpriced:
        known = f" The rest cost {dollars(total.known_cost)}." if total.known_cost else ""
        notes.append(f"A price that is unknown can be set under [prices].{known}")
    return PartsView(table + plain("\n".join(notes), MUTED))


def _cost_row(name: str, spend: Spend) -> tuple[str, ...]:
    tokens = count(prompt_tokens(spend.usage)), f"{spend.cache_hit_rate:.0%}", count(spend.usage["output_tokens"])
    return name, str(spend.turns), *tokens, dollars(spend.cost), dollars(None if spend.unpriced else spend.cache_saving)


def _bar(name: str, column: int, size: int, whole: int, style: Style, width: int) -> list[Line]:
    column = min(column, max(4, (width - FIGURES) // 2))
    room, share = min(WIDEST_BAR, max(0, width - column - FIGURES - 2)), size / whole
    filled = min(room, max(1, round(room * share)))
    label = Segment(set_cell_size(clip(name, column), column + 2))
    figures = Segment(f"{count(size):>8}{'<1%' if share < 0.005 else format(share, '.0%'):>6}", MUTED)
    return [[label, Segment("━" * filled, style + BOLD), Segment("┈" * (room - filled), FAINT), figures]]
