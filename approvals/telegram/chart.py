"""The small picture that follows a card."""

from io import BytesIO

from installation import clock
from market.money import USD, Money
from market.venues import venue_of
from market.view import MarketView

WIDTH, HEIGHT, MARGIN, LABEL_WIDTH = 900, 320, 28, 130
BARS_SHOWN = 156
RED, BLUE, GREY = "#e5484d", "#3182f6", "#8b95a1"


def daily_closes(view: MarketView, ticker: str) -> list[float]:
    in_dollars = venue_of(ticker).currency is USD
    days = [bar for bar in view.daily(ticker, 60) if bar.usd_close or not in_dollars]
    today = view.quoted_after({ticker: days[-1].day}) if days else {}
    return [*(bar.own_prices[-1] for bar in days), *today.values()]


def picture(ticker: str) -> bytes | None:
    """Two sessions of closes, or three months of daily ones, as a PNG."""
    from PIL import Image, ImageDraw, ImageFont

    view = MarketView(clock.now())
    in_dollars = venue_of(ticker).currency is USD
    closes = view.bars(ticker).close[-BARS_SHOWN:].tolist() or daily_closes(view, ticker)
    if len(closes) < 2:
        return None
    low, high = min(closes), max(closes)

    def label(price: float) -> str:
        return str(Money.dollars(str(price))) if in_dollars else f"{price:,.0f}"

    def height_of(price: float) -> float:
        return HEIGHT - MARGIN - (price - low) / (high - low or 1) * (HEIGHT - 2 * MARGIN)

    right = WIDTH - LABEL_WIDTH - MARGIN
    points = [
        (MARGIN + index * (right - MARGIN) / (len(closes) - 1), height_of(close))
        for index, close in enumerate(closes)
    ]
    colour = RED if closes[-1] >= closes[0] else BLUE
    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(24)
    for price in {low, high}:
        draw.line([(MARGIN, height_of(price)), (right, height_of(price))], "#e5e8eb", 2)
        if abs(height_of(price) - points[-1][1]) > MARGIN:
            draw.text((right + 16, height_of(price)), label(price), GREY, font, "lm")
    draw.line(points, colour, 4, "curve")
    draw.circle(points[-1], 7, colour)
    draw.text((right + 16, points[-1][1]), label(closes[-1]), colour, font, "lm")
    image.save(output := BytesIO(), "PNG")
    return output.getvalue()
