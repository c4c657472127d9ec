// The time that each system takes, as a chart and a table.

/** @import { Child, View } from "../dom.js" */
/** @import { Live } from "../live.js" */
/** @import { Status, SystemTimes } from "../protocol.js" */

import { h } from "../dom.js";
import { recentMean, samples, sum } from "../timings.js";
import { count, heading } from "./parts.js";

/** The slowest systems have a colour each. The others share one more. */
const COLOURS = 7;
const [WIDTH, HEIGHT, AXIS_WIDTH, MARGIN] = [960, 260, 100, 26];
const GRID_LINES = 4;

/** @typedef {SystemTimes & { colour: number }} Series */

/**
 * @param {Live<Status>} status - The state of the game.
 * @returns {Child[]} The page.
 */
export function systemsPage({ value: status }) {
  const all = coloured(status?.systems ?? []);
  const whenEmpty = status?.ticks_run ? "This world has no systems." : "No tick has run.";
  return [
    heading(
      "Systems",
      "Time per tick, in running order. Recent is over the ticks of the chart, and the other figures over all that were timed.",
    ),
    all.length > 0 && samples.length > 0 && chart(all),
    all.length > 0 ? table(all) : status && h("p.empty", {}, whenEmpty),
  ];
}

/**
 * @param {SystemTimes[]} systems - The present systems.
 * @returns {Series[]} The same, each with its colour.
 */
function coloured(systems) {
  const all = systems.map((system) => ({ ...system, colour: COLOURS }));
  const slowest = all.toSorted((a, b) => b.seconds - a.seconds).slice(0, COLOURS);
  all.filter((series) => slowest.includes(series)).forEach((series, position) => (series.colour = position));
  return all;
}

/**
 * @param {Series[]} all - The systems.
 * @returns {View} A stacked bar for each sample. It is as wide as its ticks, so its area is its time.
 */
function chart(all) {
  const means = all.map(({ name }) =>
    samples.map(({ ticks, spent }) => (spent.get(name)?.milliseconds ?? 0) / ticks),
  );
  const totals = samples.map((_, position) => sum(means.map((times) => times[position] ?? 0)));
  const step = roundUp(Math.max(...totals) / GRID_LINES);
  const bottom = HEIGHT - MARGIN;
  const scale = (bottom - MARGIN) / (step * GRID_LINES);
  const allTicks = sum(samples.map(({ ticks }) => ticks));

  const grid = Array.from({ length: GRID_LINES + 1 }, (_, line) => {
    const y = bottom - line * step * scale;
    const label = h("text", { x: AXIS_WIDTH - 8, y: y + 4, "text-anchor": "end" }, duration(line * step));
    return h("g", {}, h("path.grid", { d: `M${AXIS_WIDTH} ${y} H${WIDTH}` }), label);
  });

  let right = AXIS_WIDTH;
  const columns = samples.map(({ ticks }) => {
    const width = ((WIDTH - AXIS_WIDTH) * ticks) / allTicks;
    right += width;
    return { left: right - width, width, top: bottom };
  });
  const bars = all.map(({ name, colour }, system) => {
    const pieces = columns.map((column, position) => {
      const height = (means[system]?.[position] ?? 0) * scale;
      column.top -= height;
      return `M${column.left} ${column.top} h${column.width} v${height} h${-column.width}z`;
    });
    return h("path.bars", { class: `series-${colour}`, d: pieces.join("") }, h("title", {}, name));
  });

  const ticks = allTicks === 1 ? "the last tick" : `the last ${count(allTicks)} ticks`;
  const props = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Time per system" };
  return h("svg.chart", props, ...grid, ...bars, h("text", { x: AXIS_WIDTH, y: HEIGHT - 4 }, ticks));
}

/**
 * @param {Series[]} all - The systems.
 * @returns {View} Their figures, which are the chart's legend too.
 */
function table(all) {
  const total = sum(all.map(({ seconds }) => seconds));
  const rows = all.map((system) => {
    const { name, seconds, ticks, slowest_seconds, colour } = system;
    const [mean, highest] = ticks > 0 ? [(seconds * 1000) / ticks, slowest_seconds * 1000] : [];
    const figures = [recentMean(name), mean, highest];
    const share = { width: `${total > 0 ? (100 * seconds) / total : 0}%` };
    return h(
      "tr",
      { key: name, class: `series-${colour}` },
      h("td", {}, h("span.swatch"), h("bdi", {}, name), ...whenItRuns(system)),
      ...figures.map((time) => h("td.figure", {}, time === undefined ? "–" : duration(time))),
      h("td.share", {}, h("div", { style: share })),
    );
  });
  const titles = ["Recent", "Mean", "Highest"].map((title) => h("th.figure", {}, title));
  const head = h("tr", {}, h("th", {}, "System"), ...titles, h("th.share", {}, "Share"));
  return h("table.systems", {}, h("thead", {}, head), h("tbody", {}, ...rows));
}

/**
 * @param {SystemTimes} system - A system.
 * @returns {View[]} Notes on its schedule, unless that is the tick, and on what it last ran beside.
 */
function whenItRuns({ schedule, beside, beside_count, on_threads }) {
  const notes = schedule === "tick" ? [] : [schedule];
  if (beside_count > 0) {
    const more = beside_count > beside.length ? ` and ${count(beside_count - beside.length)} more` : "";
    const names = beside.join(", ") + more;
    notes.push(on_threads ? `ran beside ${names}` : `free to run beside ${names}, but too quick to gain`);
  }
  return notes.map((note) => h("div.when", {}, note));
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
