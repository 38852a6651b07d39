// The charts, drawn as SVG at their real size from numbers that the server worked out. Lengths are in pixels.

import { svg, visible } from "./dom.js";
import { t } from "./state.js";

const HEIGHT = 330;
const BASELINE = 4; // from the middle of a line of text down to its baseline

const text = (x, y, content, anchor = "start", kind = undefined) =>
  svg("text", { x, y, "text-anchor": anchor, class: kind }, content);
const rect = (x, y, width, height, kind) =>
  svg("rect", { x, y, width: Math.max(width, 0), height: Math.max(height, 0), class: kind });
const line = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });
const gridLine = (left, right, y, label) => [
  line(left, y, right, y, "grid"),
  text(left - 6, y + BASELINE, label, "end", "soft"),
];

function draw(chart, height, parts) {
  chart.setAttribute("height", height);
  chart.replaceChildren(svg("g", {}, parts));
}

/** Each entry is [the CSS class of a mark, its name]. */
function legend(y, entries) {
  const gap = 26;
  const characterWidth = 6.8;
  let x = 0;
  return entries.map(([kind, name]) => {
    const swatch = rect(x, y - 9, kind === "ink" ? 3 : 10, 10, kind);
    const label = text(x + 14, y, name, "start", "soft");
    x += gap + name.length * characterWidth;
    return [swatch, label];
  });
}

/** Each token's logit, its probability before and after the sampler, and its share of `draws` if there are any. */
export function bars(chart, tokens, draws) {
  const left = 132;
  const logitWidth = 46;
  const numbersWidth = draws ? 96 : 56;
  const headingHeight = 18;
  const legendHeight = 28;
  const span = chart.clientWidth - left - numbersWidth;
  const rowHeight = Math.min(50, (HEIGHT - headingHeight - legendHeight) / tokens.length);
  const drawnShare = (index) => (draws ? draws.counts[index] / draws.total : 0);
  const shares = tokens.flatMap((token, index) => [token.probability, token.model_probability, drawnShare(index)]);
  const axisEnd = Math.ceil(Math.max(...shares) * 4) / 4; // in quarters, so that the bars hold still as a slider moves
  const scale = span / axisEnd;

  const rows = tokens.map((token, index) => {
    const top = headingHeight + index * rowHeight;
    const middle = top + rowHeight * 0.4 + BASELINE;
    const tone = token.probability ? undefined : "soft";
    const probability = token.probability ? token.probability.toFixed(3) : t("lab.cut");
    const row = [
      text(left - logitWidth, middle, visible(token.text, 12), "end", tone),
      text(left - 8, middle, token.logit?.toFixed(1) ?? "−∞", "end", "soft logit"),
      rect(left, top, token.model_probability * scale, rowHeight * 0.28, "ghost"),
      rect(left, top + rowHeight * 0.3, token.probability * scale, rowHeight * 0.48, "accent"),
      text(left + span + 50, middle, probability, "end", tone),
    ];
    if (draws) {
      row.push(rect(left + drawnShare(index) * scale - 1.5, top + rowHeight * 0.2, 3, rowHeight * 0.68, "ink"));
      row.push(text(left + span + 94, middle, String(draws.counts[index]), "end", "count"));
    }
    return row;
  });

  const keys = [
    ["ghost", t("lab.model")],
    ["accent", t("page.drawn_from")],
  ];
  if (draws) keys.push(["ink", t("page.draws")]);
  const heading = text(left - 8, 11, "logit", "end", "soft");
  draw(chart, HEIGHT, [heading, rows, legend(HEIGHT - 5, keys)]);
}

/** A tick at every rank: the token, or its rank where there is no room for a word. */
function tokenTicks(ranks, labels, width) {
  const characterWidth = 6.6;
  const characters = Math.floor(width / ranks.at(-1) / characterWidth);
  return ranks.map((rank) => [rank, characters > 4 ? visible(labels[rank - 1], characters) : String(rank)]);
}

function powerOfTenTicks(lastRank) {
  const ticks = [];
  for (let rank = 1; rank <= lastRank; rank *= 10) ticks.push([rank, rank < 1000 ? String(rank) : `${rank / 1000}k`]);
  return ticks;
}

/** Cumulative probability by rank. A few tokens come with `labels`; a whole vocabulary gets a logarithmic axis. */
export function cumulative(chart, { ranks, sums, labels, cuts, threshold }) {
  const left = 36;
  const right = chart.clientWidth - 14;
  const top = 10;
  const bottom = HEIGHT - 50;
  const centre = (left + right) / 2;
  const labelled = labels.length > 0;
  const lastRank = ranks.at(-1);
  const along = (rank) => (labelled ? (rank - 0.5) / lastRank : Math.log(rank) / Math.log(lastRank));
  const x = (rank) => left + (right - left) * along(rank);
  const y = (sum) => bottom - (bottom - top) * sum;

  const ticks = labelled ? tokenTicks(ranks, labels, right - left) : powerOfTenTicks(lastRank);
  const parts = [
    [0, 0.25, 0.5, 0.75, 1].map((sum) => gridLine(left, right, y(sum), sum.toFixed(2))),
    ticks.map(([rank, name]) => text(x(rank), bottom + 18, name, "middle", "soft")),
    text(centre, HEIGHT - 5, t("lab.rank"), "middle", "soft"),
  ];
  if (threshold !== null) {
    const labelOffset = threshold > 0.95 ? 14 : -5; // below the line where there is no room above
    parts.push(line(left, y(threshold), right, y(threshold), "bar"));
    parts.push(text(left + 4, y(threshold) + labelOffset, `p = ${threshold}`));
  }
  Object.entries(cuts).forEach(([stage, kept], index) => {
    const at = x(labelled ? kept + 0.5 : kept);
    const label = t("lab.keeps", { stage, count: kept });
    const labelY = bottom - 10 - 17 * index;
    parts.push(line(at, top, at, bottom, "cut"));
    parts.push(at > centre ? text(at - 6, labelY, label, "end") : text(at + 6, labelY, label, "start"));
  });
  const points = ranks.map((rank, index) => [x(rank), y(sums[index])]);
  parts.push(svg("polyline", { class: "curve", points: points.map((point) => point.join(",")).join(" ") }));
  if (labelled) parts.push(points.map(([cx, cy]) => svg("circle", { class: "accent", r: 3.5, cx, cy })));
  draw(chart, HEIGHT, parts);
}

/** Each step's entropy. Returns the function that tells which step lies at an x. */
export function timeline(chart, steps, selected) {
  const left = 28;
  const top = 8;
  const bottom = 88;
  const height = 114;
  // The axes have a least size, so that a short or certain text does not look long or uncertain.
  const leastSteps = 40;
  const leastBits = 4;
  const sameBits = 0.01;
  const stepWidth = (chart.clientWidth - left) / Math.max(steps.length, leastSteps);
  const barWidth = stepWidth > 4 ? stepWidth - 1.5 : stepWidth;
  const mostBits = Math.ceil(steps.reduce((most, step) => Math.max(most, step.entropy, step.model_entropy), leastBits));
  const y = (bits) => bottom - ((bottom - top) * bits) / mostBits;

  // One path for each series keeps a thousand tokens cheap to draw.
  function series(field, kind, isDrawn = () => true) {
    const bar = (step, index) => `M${left + index * stepWidth} ${bottom}V${y(step[field])}h${barWidth}V${bottom}z`;
    return svg("path", {
      class: kind,
      d: steps.map((step, index) => (isDrawn(step) ? bar(step, index) : "")).join(""),
    });
  }

  const parts = [
    [0, mostBits].map((bits) => gridLine(left, chart.clientWidth, y(bits), String(bits))),
    series("model_entropy", "ghost"),
    series("entropy", "accent"),
    series("model_entropy", "ghost", (step) => step.model_entropy < step.entropy - sameBits), // the lower bar goes in front
  ];
  if (selected >= 0) parts.push(rect(left + selected * stepWidth, bottom + 2, Math.max(barWidth, 3), 4, "ink"));
  parts.push(
    legend(height - BASELINE, [
      ["ghost", t("lab.model_entropy")],
      ["accent", t("lab.drawn_entropy")],
    ]),
  );
  draw(chart, height, parts);
  return (offset) => Math.floor((offset - left) / stepWidth);
}

const HEAT_MARGINS = { left: 84, right: 40 };
const CELL_WITH_NUMBER = 36;

/** How wide a heat map must be for every weight to be written in its cell. */
export const widthWithNumbers = (tokens) => HEAT_MARGINS.left + CELL_WITH_NUMBER * tokens.length + HEAT_MARGINS.right;

/** Attention weights, a row for each query and a column for each key. The queries are the last of `tokens`. */
export function heatMap(chart, tokens, weights, caption) {
  const { left, right } = HEAT_MARGINS;
  const top = 70;
  const lineHeight = 13;
  const captionHeight = 44;
  const faintest = 0.06; // a cell under this opacity cannot be seen, so it is not drawn
  const width = Math.min(56, (chart.clientWidth - left - right) / tokens.length);
  const height = Math.max(lineHeight, width > 30 ? width * 0.75 : width);
  const roomForNumbers = width >= CELL_WITH_NUMBER;
  const largest = Math.max(...weights.map((row) => Math.max(...row)));

  function cell(weight, query, key) {
    const share = weight / largest;
    const strength = Math.sqrt(share); // the root lets weak weights show beside the strongest
    if (roomForNumbers ? !weight : strength <= faintest) return [];
    const x = left + key * width;
    const y = top + query * height;
    const opacity = roomForNumbers ? share : strength;
    const box = svg("rect", {
      x,
      y,
      width: width > 8 ? width - 1 : width,
      height: height - 1,
      class: "accent",
      opacity,
    });
    if (!roomForNumbers) {
      box.append(svg("title", {}, weight.toFixed(3)));
      return box;
    }
    const tone = share > 0.66 ? "on-accent" : undefined;
    return [box, text(x + width / 2, y + height / 2 + BASELINE, weight.toFixed(2), "middle", tone)];
  }

  const queries = tokens.slice(-weights.length);
  const rows = weights.map((row, query) => [
    text(left - 6, top + (query + 0.5) * height + BASELINE, visible(queries[query], 11), "end"),
    row.map((weight, key) => cell(weight, query, key)),
  ]);

  const keysPerLabel = Math.ceil(lineHeight / width);
  const keyLabels = [];
  for (let key = 0; key < tokens.length; key += keysPerLabel) {
    const transform = `translate(${left + (key + 0.5) * width + 3} ${top - 6}) rotate(-55)`;
    keyLabels.push(svg("text", { transform }, visible(tokens[key], 10)));
  }
  const bottom = top + weights.length * height;
  const footer = [
    text(0, bottom + 20, caption, "start", "soft"),
    text(0, bottom + 38, t("page.darkest", { weight: largest.toFixed(2) }), "start", "soft"),
  ];
  draw(chart, bottom + captionHeight, [keyLabels, rows, footer]);
}
