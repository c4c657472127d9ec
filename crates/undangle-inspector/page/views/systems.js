// The time that each system takes, as a chart and a table.

/** @import { Child, View } from "../dom.js" */

import { h } from "../dom.js";
import { samples, SAMPLES_KEPT } from "../timings.js";
import { count, heading } from "./parts.js";

/** The slowest systems have a colour each. The others share one more. */
const COLOURS = 7;
const [WIDTH, HEIGHT, AXIS_WIDTH, MARGIN] = [960, 260, 70, 22];
const GRID_LINES = 4;

/** @typedef {{ name: string, times: number[], mean: number, colour: number }} Series */

/** @returns {Child[]} The page. */
export function systemsPage() {
  const all = allSeries();
  const whenEmpty = samples.length === 0 ? "Waiting for a tick…" : "This world has no systems.";
  return [
    heading(
      "Systems",
      "Time per tick, in running order. Each bar is the mean of the ticks since the one before it.",
    ),
    ...(all.length === 0 ? [h("p.empty", {}, whenEmpty)] : [chart(all), table(all)]),
  ];
}

/** @returns {Series[]} The history of each present system. */
function allSeries() {
  const all = [...(samples.at(-1)?.times.keys() ?? [])].map((name) => {
    const times = samples.map((sample) => sample.times.get(name) ?? 0);
    return { name, times, mean: sum(times) / times.length, colour: COLOURS };
  });
  const slowest = all.toSorted((a, b) => b.mean - a.mean).slice(0, COLOURS);
  all.filter((series) => slowest.includes(series)).forEach((series, position) => (series.colour = position));
  return all;
}

/**
 * @param {Series[]} all - The systems.
 * @returns {View} A stacked bar for each sample.
 */
function chart(all) {
  const totals = samples.map((_, position) => sum(all.map(({ times }) => times[position] ?? 0)));
  const step = roundUp(Math.max(...totals) / GRID_LINES);
  const bottom = HEIGHT - MARGIN;
  const scale = (bottom - MARGIN) / (step * GRID_LINES);
  const pitch = (WIDTH - AXIS_WIDTH) / SAMPLES_KEPT;

  const grid = Array.from({ length: GRID_LINES + 1 }, (_, line) => {
    const y = bottom - line * step * scale;
    const label = h("text", { x: AXIS_WIDTH - 8, y: y + 4, "text-anchor": "end" }, duration(line * step));
    return h("g", {}, h("path.grid", { d: `M${AXIS_WIDTH} ${y} H${WIDTH}` }), label);
  });

  const stacked = samples.map(() => 0);
  const bars = all.map(({ name, times, colour }) => {
    const pieces = times.map((time, position) => {
      const below = stacked[position] ?? 0;
      stacked[position] = below + time;
      return `M${AXIS_WIDTH + position * pitch} ${bottom - below * scale} v${-time * scale} h${pitch - 1} v${time * scale}z`;
    });
    return h("path.bars", { class: `series-${colour}`, d: pieces.join("") }, h("title", {}, name));
  });

  const ticks = `ticks ${count(samples[0]?.tick ?? 0)} to ${count(samples.at(-1)?.tick ?? 0)}`;
  const props = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Time per system" };
  return h("svg.chart", props, ...grid, ...bars, h("text", { x: AXIS_WIDTH, y: HEIGHT - 4 }, ticks));
}

/**
 * @param {Series[]} all - The systems.
 * @returns {View} Their figures, which are the chart's legend too.
 */
function table(all) {
  const total = sum(all.map(({ mean }) => mean));
  const rows = all.map(({ name, times, mean, colour }) => {
    const figures = [times.at(-1) ?? 0, mean, Math.max(...times)];
    const share = { width: `${total > 0 ? (100 * mean) / total : 0}%` };
    return h(
      "tr",
      { key: name, class: `series-${colour}` },
      h("td", {}, h("span.swatch"), h("bdi", {}, name)),
      ...figures.map((time) => h("td.figure", {}, duration(time))),
      h("td.share", {}, h("div", { style: share })),
    );
  });
  const titles = ["Now", "Mean", "Highest"].map((title) => h("th.figure", {}, title));
  const head = h("tr", {}, h("th", {}, "System"), ...titles, h("th.share", {}, "Share"));
  return h("table.systems", {}, h("thead", {}, head), h("tbody", {}, ...rows));
}

/**
 * @param {number[]} numbers - Some numbers.
 * @returns {number} Their sum.
 */
function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

/**
 * @param {number} milliseconds - A step for the axis.
 * @returns {number} The next that is 1, 2 or 5 times a power of ten, and at least a microsecond.
 */
function roundUp(milliseconds) {
  const power = 10 ** Math.floor(Math.log10(Math.max(milliseconds, 0.001)));
  return power * ([1, 2, 5].find((factor) => factor * power >= milliseconds) ?? 10);
}

/**
 * @param {number} milliseconds - A time.
 * @returns {string} It to three digits, with its unit.
 */
function duration(milliseconds) {
  const [amount, unit] = milliseconds < 1 ? [milliseconds * 1000, "µs"] : [milliseconds, "ms"];
  return amount === 0 ? "0" : `${Number(amount.toPrecision(3))} ${unit}`;
}
