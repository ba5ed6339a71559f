// <trading-chart spec="{…}"> or <trading-chart src="/address">: docs/interface.md describes the spec.
const LIBRARY = "../vendor/lightweight-charts/lightweight-charts.min.js";
const TONES = ["accent", "muted", "warn", "ok", "down", "up"];
const KST = 9 * 3600; // the library draws UTC only

const number = (value, digits = 0) => value.toLocaleString("ko-KR", { maximumFractionDigits: digits });
const FORMATS = {
  won: (value) => number(value),
  short_won: (value) => (Math.abs(value) < 1e8 ? `${number(value / 1e4, 1)}만` : `${number(value / 1e8, 3)}억`),
  dollar: (value) => `$${value.toLocaleString("ko-KR", { minimumFractionDigits: 2, maximumFractionDigits: value < 1 ? 4 : 2 })}`,
  percent: (value) => `${value >= 0.005 ? "+" : ""}${number(Math.abs(value) < 0.005 ? 0 : value, 2)}%`,
  number: (value) => number(value, 2),
};
const timeOf = (time) => (typeof time === "number" ? time + KST : Date.parse(time) / 1000);

function timeLabel(time, intraday) {
  const [day, clock] = new Date(time * 1000).toISOString().split("T");
  return day.replaceAll("-", ".") + (intraday ? ` ${clock.slice(0, 5)}` : "");
}

const legendEntry = (textContent) => Object.assign(document.createElement("span"), { textContent });

function reaching(scale, levels) {
  if (!scale?.priceRange) return scale;
  const prices = [...Object.values(scale.priceRange), ...levels.map(({ value }) => value)];
  return { ...scale, priceRange: { minValue: Math.min(...prices), maxValue: Math.max(...prices) } };
}

class TradingChart extends HTMLElement {
  static observedAttributes = ["spec", "src"];
  series = [];

  constructor() {
    super();
    // In a shadow root, a live refresh of the page around it leaves the drawing alone.
    this.attachShadow({ mode: "open" }).innerHTML = '<div part="legend message">차트를 불러오는 중…</div><div part="plot"></div>';
    [this.legend, this.plot] = this.shadowRoot.children;
  }

  connectedCallback() {
    this.reload();
  }

  disconnectedCallback() {
    this.chart?.remove();
    this.chart = this.drawn = null;
    this.series = [];
  }

  attributeChangedCallback(name, before, after) {
    if (before === null || before === after) return;
    if (name === "src") this.drawn = null;
    this.reload();
  }

  async reload() {
    const source = this.getAttribute("src");
    try {
      const [library, spec] = await Promise.all([
        import(LIBRARY),
        source ? fetch(source).then((reply) => reply.json()) : JSON.parse(this.getAttribute("spec")),
      ]);
      if (this.isConnected && source === this.getAttribute("src")) this.draw(library, spec);
    } catch (error) {
      this.legend.textContent = "차트를 불러오지 못했습니다.";
      console.warn(error);
    }
  }

  colour(tone, alpha = 1) {
    this.plot.style.color = `var(--${tone})`;
    return getComputedStyle(this.plot).color.replace("rgb(", "rgba(").replace(")", `, ${alpha})`);
  }

  draw(library, spec) {
    const { candles = [], lines = [], markers = [], levels = [] } = spec;
    const times = (candles.length ? candles : (lines[0]?.points ?? [])).map(([time]) => time);
    const intraday = typeof times[0] === "number";
    const format = FORMATS[spec.unit ?? "won"];
    const before = this.drawn && { ...this.drawn, range: this.chart.timeScale().getVisibleLogicalRange() };

    this.chart ??= this.create(library);
    this.series.forEach(({ series }) => this.chart.removeSeries(series));
    this.series = [];
    this.chart.applyOptions({
      layout: { textColor: this.colour("muted") },
      grid: { horzLines: { color: this.colour("line", 0.7) } },
      localization: { timeFormatter: (time) => timeLabel(time, intraday) },
      timeScale: { timeVisible: intraday },
      handleScroll: candles.length > 0 && { mouseWheel: false, vertTouchDrag: false },
      handleScale: candles.length > 0 && { mouseWheel: false },
    });
    const add = (kind, options, data, caption) => {
      const priceFormat = { type: "custom", formatter: format, minMove: (spec.unit ?? "won").endsWith("won") ? 1 : 0.01 };
      const series = this.chart.addSeries(kind, { priceLineVisible: false, priceFormat, ...options });
      series.setData(data);
      this.series.push({ series, caption, colour: options.color, last: data.at(-1) });
    };
    if (candles.length) this.addCandles(library, add, candles, format);
    lines.forEach((line, index) => this.addLine(library, add, line, line.tone ?? TONES[index % 6], !candles.length, format));

    const main = this.series[0]?.series;
    for (const { name, value, tone = "muted" } of main ? levels : []) {
      main.createPriceLine({ price: value, title: name, color: this.colour(tone), lineStyle: 2 });
    }
    // A far level would flatten five-minute candles, so there the legend names it instead.
    this.levels = main && intraday ? levels.map(({ name, value }) => `${name} ${format(value)}`) : [];
    if (!intraday && levels.length) main?.applyOptions({ autoscaleInfoProvider: (own) => reaching(own(), levels) });
    if (main && markers.length) library.createSeriesMarkers(main, markers.map((each) => this.marker(each)));

    this.frame(times.length, spec.visible, before);
    this.drawn = times.length ? { count: times.length, intraday } : null;
    this.legend.replaceChildren();
    this.legend.part.toggle("message", !times.length);
    this.showLegend();
    if (!times.length) this.legend.textContent = spec.empty ?? "아직 그릴 자료가 없습니다.";
  }

  create(library) {
    const chart = library.createChart(this.plot, {
      autoSize: true,
      layout: { background: { color: "transparent" }, fontFamily: getComputedStyle(this).fontFamily, fontSize: 11, attributionLogo: false },
      localization: { locale: "ko-KR" },
      grid: { vertLines: { visible: false } },
      rightPriceScale: { borderVisible: false, entireTextOnly: true, scaleMargins: { top: 0.1, bottom: 0.14 } },
      timeScale: { borderVisible: false, fixLeftEdge: true, fixRightEdge: true, minBarSpacing: 0.01, lockVisibleTimeRangeOnResize: true },
    });
    chart.subscribeCrosshairMove(({ time, seriesData }) => this.showLegend(time && seriesData));
    return chart;
  }

  addCandles(library, add, candles, format) {
    const [up, down] = [this.colour("up"), this.colour("down")];
    add(
      library.CandlestickSeries,
      { upColor: up, wickUpColor: up, downColor: down, wickDownColor: down, borderVisible: false },
      candles.map(([time, open, high, low, close]) => ({ time: timeOf(time), open, high, low, close })),
      (bar) => `시 ${format(bar.open)} 고 ${format(bar.high)} 저 ${format(bar.low)} 종 ${format(bar.close)}`,
    );
    if (candles[0].length < 6) return;
    add(
      library.HistogramSeries,
      { color: this.colour("muted", 0.25), priceScaleId: "volume", lastValueVisible: false },
      candles.map((row) => ({ time: timeOf(row[0]), value: row[5] })),
    );
    this.chart.priceScale("volume").applyOptions({ scaleMargins: { top: 0.87, bottom: 0 } });
  }

  addLine(library, add, line, tone, alone, format) {
    const color = this.colour(tone);
    const fill = { lineColor: color, topColor: this.colour(tone, 0.18), bottomColor: this.colour(tone, 0) };
    add(
      line.area ? library.AreaSeries : library.LineSeries,
      { color, ...(line.area && fill), lineWidth: alone && !line.dashed ? 2 : 1, lineStyle: line.dashed ? 2 : 0, lastValueVisible: alone, crosshairMarkerVisible: alone },
      line.points.map(([time, value]) => (value === null ? { time: timeOf(time) } : { time: timeOf(time), value: Number(value) })),
      (point) => `${line.name} ${point.value === undefined ? "" : format(point.value)}`,
    );
  }

  marker({ time, side, text }) {
    const buy = side === "BUY";
    const look = { position: buy ? "belowBar" : "aboveBar", shape: buy ? "arrowUp" : "arrowDown" };
    return { time: timeOf(time), text, size: text ? 1 : 0.6, color: this.colour(buy ? "up" : "down"), ...look };
  }

  // A redraw keeps the owner's zoom, and follows new bars only if they were looking at the newest.
  frame(count, visible, before) {
    const scale = this.chart.timeScale();
    if (!visible || !count) return scale.fitContent();
    if (!before?.range) return scale.setVisibleLogicalRange({ from: Math.max(0, count - visible), to: count - 1 });
    const shift = before.range.to >= before.count - 2 ? count - before.count : 0;
    scale.setVisibleLogicalRange({ from: before.range.from + shift, to: before.range.to + shift });
  }

  showLegend(pointed) {
    const entries = this.series.filter(({ caption, last }) => caption && last).map(({ series, caption, colour, last }) => {
      const [entry, key] = [document.createElement("span"), document.createElement("span")];
      if (colour) [key.textContent, key.style.color] = ["● ", colour];
      entry.append(key, caption(pointed?.get(series) ?? last));
      return entry;
    });
    if (entries.length) this.legend.replaceChildren(...entries, ...this.levels.map(legendEntry));
  }
}

customElements.define("trading-chart", TradingChart);

const repaint = () => document.querySelectorAll("trading-chart").forEach((chart) => chart.reload());
document.addEventListener("room:theme", repaint);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
