"""Stored market data. Share prices are whole won; a US share keeps its dollars beside them."""

from django.db import models

from installation.queries import prepared

USD_KRW = "USDKRW"
US_INDICES = {"SP500": "S&P 500", "NASDAQ100": "나스닥 100"}  # stored in dollars, by New York's date
PRICES = ("open", "high", "low", "close")
USD_PRICES = tuple(f"usd_{name}" for name in PRICES)


class Instrument(models.Model):
    code = models.CharField(max_length=12, primary_key=True)
    name = models.CharField(max_length=100, db_index=True)
    market = models.CharField(max_length=16, default="KOSPI")  # KOSPI, KOSDAQ, KONEX or US
    sector = models.CharField(max_length=100, default="")
    is_etf = models.BooleanField(default=False)
    is_preferred = models.BooleanField(default=False)
    market_cap = models.BigIntegerField(null=True)
    halted = models.BooleanField(default=False)
    warning = models.CharField(max_length=60, default="")  # 관리종목, 투자경고 and the like
    exchange = models.CharField(max_length=3, default="")  # NAS, NYS or AMS, once KIS's US listing is in

    def __str__(self) -> str:
        return f"{self.name}({self.code})"


class BarDay(models.Model):
    """One ticker's 5-minute bars of one day, packed by `Bars.pack`: a scan reads days, not single bars."""

    ticker = models.CharField(max_length=12)
    day = models.DateField(db_index=True)
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ticker", "day"], name="one_bar_day")]


class DailyBar(models.Model):
    """A finished session; a halt has volume 0."""

    ticker = models.CharField(max_length=12)
    day = models.DateField(db_index=True)
    open = models.BigIntegerField()
    high = models.BigIntegerField()
    low = models.BigIntegerField()
    close = models.BigIntegerField()
    volume = models.BigIntegerField()
    official = models.BooleanField(default=True)  # False: `close` may be a vendor's last after-market trade
    # A US share's own prices. Its `day` is New York's date, and its won are at that date's rate.
    usd_open = models.FloatField(null=True)
    usd_high = models.FloatField(null=True)
    usd_low = models.FloatField(null=True)
    usd_close = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ticker", "day"], name="one_daily_bar")]

    @property
    def rate(self) -> float:
        """Won to one unit of its own currency."""
        return self.close / self.usd_close if self.usd_close else 1

    @property
    def own_prices(self) -> tuple[float, ...]:
        """Open, high, low and close in its own currency."""
        if self.usd_close is None:
            return self.open, self.high, self.low, self.close
        return self.usd_open or 0, self.usd_high or 0, self.usd_low or 0, self.usd_close


class Level(models.Model):
    """The daily close of something that is not a share: KOSPI, KOSDAQ, VKOSPI, USDKRW, SP500, NASDAQ100."""

    symbol = models.CharField(max_length=12)
    day = models.DateField()
    value = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["symbol", "day"], name="one_level")]


class StoredQuote(models.Model):
    """The last quote fetched for a ticker; see `market.quotes.Quote`."""

    ticker = models.CharField(max_length=12, primary_key=True)
    price = models.BigIntegerField()
    at = models.DateTimeField()
    fetched_at = models.DateTimeField()
    base_price = models.BigIntegerField(null=True)
    lower = models.BigIntegerField(null=True)
    upper = models.BigIntegerField(null=True)
    halted = models.BooleanField(default=False)
    is_etf = models.BooleanField(default=False)
    usd_price = models.DecimalField(max_digits=14, decimal_places=4, null=True)
    usd_krw = models.DecimalField(max_digits=10, decimal_places=4, null=True)


class Ratio(models.Model):
    """Valuation figures as known on `day`. Null is unknown, or a loss."""

    ticker = models.CharField(max_length=12)
    day = models.DateField()
    per = models.FloatField(null=True)
    pbr = models.FloatField(null=True)
    eps = models.BigIntegerField(null=True)
    bps = models.BigIntegerField(null=True)
    dps = models.BigIntegerField(null=True)
    consensus_target = models.BigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ticker", "day"], name="one_ratio")]


class Statement(models.Model):
    """A reported quarter (never a forecast), in units of 100 million won."""

    ticker = models.CharField(max_length=12)
    period = models.CharField(max_length=6)  # YYYYMM of the quarter's end
    revenue = models.BigIntegerField(null=True)
    operating_profit = models.BigIntegerField(null=True)
    net_profit = models.BigIntegerField(null=True)
    seen_at = models.DateTimeField()
    earlier = models.JSONField(
        default=list
    )  # [when it was restated, the three figures until then], oldest first

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ticker", "period"], name="one_statement")]


class Figure(models.Model):
    """A stored `market.financials.Fact`. A restatement stands beside the figure that it replaces."""

    ticker = models.CharField(max_length=12)
    metric = models.CharField(max_length=24)
    start = models.DateField()
    end = models.DateField()
    value = models.BigIntegerField()
    currency = models.CharField(max_length=3)
    source = models.CharField(max_length=20)
    form = models.CharField(max_length=20)
    document = models.CharField(max_length=30)
    filed = models.DateField()
    known_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["ticker", "end", "start", "metric", "source", "document"], name="one_figure"
            )
        ]


class Filing(models.Model):
    """A document filed with EDGAR or DART."""

    ticker = models.CharField(max_length=12)
    source = models.CharField(max_length=20)
    document = models.CharField(max_length=30)  # its accession or receipt number
    title = models.CharField(max_length=500)
    url = models.CharField(max_length=1000)
    is_report = models.BooleanField(default=False)  # a periodic report, with financial statements
    filed = models.DateField()
    known_at = models.DateTimeField()
    text = models.TextField(null=True)  # null until it has been read

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ticker", "document"], name="one_filing")]


class Profile(models.Model):
    """What a vendor said of a company or fund on one day: a `market.financials.Description`, as JSON."""

    ticker = models.CharField(max_length=12)
    seen_at = models.DateTimeField()
    description = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ticker", "seen_at"], name="one_profile")]


class Flow(models.Model):
    """A day's net buying, in shares."""

    ticker = models.CharField(max_length=12)
    day = models.DateField()
    foreign = models.BigIntegerField(null=True)
    institution = models.BigIntegerField(null=True)
    individual = models.BigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ticker", "day"], name="one_flow")]


class NewsItem(models.Model):
    ticker = models.CharField(max_length=12)
    title = models.CharField(max_length=500)
    body = models.TextField(default="")
    source = models.CharField(max_length=100, default="")
    url = models.CharField(max_length=1000, default="")
    published_at = models.DateTimeField()
    seen_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["ticker", "published_at", "title"], name="one_news_item")
        ]
        indexes = [models.Index(fields=["ticker", "source", "published_at"])]


class CalendarOverride(models.Model):
    """The owner's word on a day: closed when the hours are null, otherwise open between them."""

    day = models.DateField(primary_key=True)
    opens = models.TimeField(null=True, blank=True)
    closes = models.TimeField(null=True, blank=True)
    note = models.CharField(max_length=100, default="", blank=True)


@prepared
def calendar_overrides() -> models.QuerySet[CalendarOverride]:
    return CalendarOverride.objects.all()
