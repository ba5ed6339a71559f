"""The scout on saved posts: speed, funnel, model calls a day, and each channel's calibration.

    python -m benchmarks.scout FOLDER [--sample 200 --seed 1 --venue US]

FOLDER holds listing.csv.gz, daily.csv.gz and text/telegram_ko_full.jsonl.gz.
"""

import argparse
import csv
import gzip
import random
import statistics
import time
from collections import Counter, defaultdict
from datetime import date, datetime
from pathlib import Path

from agents.scout.companies.matcher import Matcher
from agents.scout.scoring.calibration import Day, Yardstick, interval, is_new_sample
from agents.scout.scoring.reliability import Gate
from agents.scout.scoring.screening import Call, Screened, calls_in, screen
from agents.scout.sources.saved import read_posts
from market.files.listing import read_listing
from market.names import starter
from market.venues import venue_of

SCOUT_CALLS_A_DAY = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, help="print this many random matches to label, and stop")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--venue", choices=["KRX", "US"], default="KRX", help="whose companies to sample")
    options = parser.parse_args()
    posts = read_posts(options.folder / "text" / "telegram_ko_full.jsonl.gz")
    names = {row.code: row.name for row in read_listing(options.folder / "listing.csv.gz")}
    names |= {each.code: each.name for each in starter() if each.market == "US"}

    started = time.process_time()
    matcher = Matcher(names)
    screened = [screen(post, matcher, Gate()) for post in posts]
    seconds = time.process_time() - started
    if options.sample:
        print_sample(screened, matcher, options.sample, options.seed, options.venue)
        return
    print(f"Matching and the gate: {len(posts):,} posts in {seconds:.1f} s of CPU")
    calls = list(calls_in(posts, matcher, Gate()))
    histories = read_histories(options.folder / "daily.csv.gz")
    print_funnel(screened, calls)
    days = {post.posted_at.date() for post in posts if post.posted_at}
    print_model_calls("every story", calls, days)
    print_model_calls(
        f"the {len(histories)} priced companies", [c for c in calls if c.ticker in histories], days
    )
    print_calibration(Counter(post.channel for post in posts), calls, histories)


def print_sample(screened: list[Screened], matcher: Matcher, count: int, seed: int, venue: str) -> None:
    """A match is one company in one post, shown at its first mention."""
    matches = [
        (each, ticker) for each in screened for ticker in each.tickers if venue_of(ticker).key == venue
    ]
    print(f"{count} of {len(matches):,} matches")
    for each, ticker in random.Random(seed).sample(matches, min(count, len(matches))):
        at = next(mention for mention in each.mentions if mention.ticker == ticker)
        before, name, after = (
            each.folded[: at.start][-25:],
            each.folded[at.start : at.end],
            each.folded[at.end :][:25],
        )
        print(f"{each.post.number}\t{matcher.names[ticker]}\t{before}«{name}»{after}".replace("\n", " "))


def print_funnel(screened: list[Screened], calls: list[Call]) -> None:
    stories = [call for call in calls if not call.repost]
    steps = {
        "posts": len(screened),
        "name a listed company": sum(bool(each.tickers) for each in screened),
        "are about one to three companies": sum(bool(each.subjects) for each in screened),
        "pass the gate": len({(call.channel, call.number) for call in calls}),
        "are not reposts": len({(call.channel, call.number) for call in stories}),
        "are bullish": len({(call.channel, call.number) for call in stories if call.stance == "bullish"}),
    }
    for step, count in steps.items():
        print(f"{count:>7,} {step}")


def print_model_calls(scope: str, calls: list[Call], days: set[date]) -> None:
    stories = Counter(at.date() for _, _, at in {(c.channel, c.number, c.at) for c in calls if not c.repost})
    daily = [stories[day] for day in days]
    print(
        f"Model calls a day for {scope}: mean {statistics.mean(daily):.1f}, median {statistics.median(daily):g}, "
        f"most {max(daily)}; over {SCOUT_CALLS_A_DAY} on {sum(n > SCOUT_CALLS_A_DAY for n in daily)} of {len(days)} days"
    )


def print_calibration(posts: Counter[str], calls: list[Call], histories: dict[str, list[Day]]) -> None:
    yardstick = Yardstick()
    sampled: dict[str, dict[str, list[datetime]]] = defaultdict(lambda: defaultdict(list))
    for call in calls:
        if (
            call.stance == "bullish"
            and not call.repost
            and is_new_sample(call.at, sampled[call.channel][call.ticker])
        ):
            sampled[call.channel][call.ticker].append(call.at)
    print(
        "\n| Channel | Posts | Samples | Priced | Hit rate (95% interval) | Market | Status |\n|-|-|-|-|-|-|-|"
    )
    for channel, count in posts.most_common():
        samples = [(at, ticker) for ticker, moments in sampled[channel].items() for at in moments]
        outcomes = [
            (at, found)
            for at, ticker in samples
            if (found := yardstick.outcome(at, histories.get(ticker, ())))
        ]
        hits, rate, market = sum(found.hit for _, found in outcomes), "-", "-"
        if outcomes:
            low, high = interval(hits, len(outcomes))
            rate = f"{hits / len(outcomes):.0%} ({low:.0%} to {high:.0%})"
            market = f"{statistics.mean(yardstick.market_rate(at, histories.values()) or 0 for at, _ in outcomes):.0%}"
        status = yardstick.status(len(outcomes), hits)
        print(f"| {channel} | {count:,} | {len(samples)} | {len(outcomes)} | {rate} | {market} | {status} |")


def read_histories(path: Path) -> dict[str, list[Day]]:
    histories = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if float(row["volume"]) and float(row["open"]):
                prices = (round(float(row[name])) for name in Day._fields[1:])
                histories[row["ticker"]].append(Day(date.fromisoformat(row["date"]), *prices))
    return {ticker: sorted(days) for ticker, days in histories.items()}


if __name__ == "__main__":
    main()
