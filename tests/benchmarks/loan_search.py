"""Times search_applications on a large loan book, as round trips from an MCP client over stdio.

python tests/benchmarks/loan_search.py [--size N] [--db PATH]

Exits 1 if the median of any search misses the target. Name a --db to keep the book between runs.
"""

import argparse
import asyncio
import shutil
import statistics
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

TARGET_MS = 50
REPEATS = 15
EVERY_FILTER = {"status": "approved", "sector": "food", "min_amount": 1, "since": "2020-01-01", "until": "2030-01-01"}
# Each of these words is in nearly every application, which is the text index's worst case.
COMMON_WORDS = "synthetic ltd to pay for bank statement loan payments each month costs"
SEARCHES = {
    "no filter": {},
    "status": {"status": "approved"},
    "every filter": EVERY_FILTER,
    "wide amount and date ranges": {"min_amount": 1, "max_amount": 900_000, "since": "2020-01-01"},
    "filters that match nothing": {"status": "submitted", "until": "2026-01-01", "min_amount": 1},
    "an id": {"query": "APP-000123"},
    "a business name": {"query": "Example Bakery Ltd"},
    "a rare word": {"query": "irrigation"},
    "an absent word": {"query": "zeppelin"},
    "operators as text": {"query": '"oven" OR NEAR(a* b) -c:^'},
    "a word in a quarter": {"query": "seasonal"},
    "a word in an eighth": {"query": "farming"},
    "words in a tenth to a quarter": {"query": "farming used tractor seasonal dip wrenford"},
    "5 words in a sixth": {"query": "business plan we seek over"},
    "a word in all": {"query": "ltd"},
    "a word in all, every filter": {"query": "ltd", **EVERY_FILTER},
    "a word in all, wide ranges": {"query": "ltd", "min_amount": 1, "since": "2020-01-01"},
    "3 words in all": {"query": "bank statement ltd"},
    "6 words in all": {"query": "ltd bank statement loan payments costs"},
    "12 words in all": {"query": COMMON_WORDS},
    "12 words in all, every filter": {"query": COMMON_WORDS, **EVERY_FILTER},
}
OPPOSITE = {"newest": "oldest", "oldest": "newest", "largest": "smallest", "smallest": "largest"}


async def search(client, arguments):
    result = await client.call_tool("search_applications", arguments)
    if result.is_error:
        sys.exit(result.content[0].text)
    return result.structured_content


async def median_ms(client, arguments):
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        await search(client, arguments)
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


async def measure(client, filters):
    """The number of matches, and the first and the last page of 50, each in its slowest order."""
    first, last = [], []
    for order, opposite in OPPOSITE.items():
        arguments = {**filters, "order": order, "limit": 50}
        first.append(await median_ms(client, arguments))
        far_end = await search(client, {**arguments, "order": opposite})
        if "next_cursor" in far_end:
            arguments["cursor"] = far_end["next_cursor"]
        last.append(await median_ms(client, arguments))
    return far_end.get("total", "many"), max(first), max(last)


async def run(path, size):
    command = shutil.which("turnstile-loans", path=sysconfig.get_path("scripts"))
    server = StdioServerParameters(command=command, args=["--db", str(path), "--size", str(size)])
    start, rows = time.perf_counter(), {}
    # The handshake waits for as long as seeding takes.
    async with Client(stdio_client(server), mode="legacy") as client:
        print(f"Ready in {time.perf_counter() - start:.1f} s; {path.stat().st_size / 1e6:.0f} MB")
        for name, filters in SEARCHES.items():
            rows[name] = await measure(client, filters)
    print(f"{'search':32}{'matches':>8}{'first page':>12}{'last page':>12}")
    for name, (total, first, last) in rows.items():
        print(f"{name:32}{total:>8}{first:9.1f} ms{last:9.1f} ms")
    return max(max(first, last) for _, first, last in rows.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--db", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        slowest = asyncio.run(run(options.db or Path(folder, "loans.db"), options.size))
    print(f"Slowest median: {slowest:.1f} ms; target: under {TARGET_MS} ms")
    sys.exit(slowest >= TARGET_MS)


if __name__ == "__main__":
    main()
