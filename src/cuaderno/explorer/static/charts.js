// The charts, drawn as SVG at their real size from numbers that the server worked out.

import { svg, visible } from "./dom.js";
import { t } from "./state.js";

const HEIGHT = 330;
const text = (x, y, content, anchor = "start", kind = undefined) => svg("text", { x, y, "text-anchor": anchor, class: kind }, content);
const rect = (x, y, width, height, kind) => svg("rect", { x, y, width: Math.max(width, 0), height: Math.max(height, 0), class: kind });
const line = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });

function draw(chart, height, parts) {
  chart.setAttribute("height", height);
  chart.replaceChildren(svg("g", {}, parts));
}

function legend(y, entries) {
  let x = 0;
  return entries.map(([kind, name]) => {
    const at = x;
    x += 26 + name.length * 6.8;
    return [rect(at, y - 9, kind === "ink" ? 3 : 10, 10, kind), text(at + 14, y, name, "start", "soft")];
  });
}

export function bars(chart, tokens, draws) {
  const left = 92;
  const span = chart.clientWidth - left - 96;
  const pitch = Math.min(50, (HEIGHT - 28) / tokens.length);
  const shares = tokens.flatMap((token, index) => [token.probability, token.model_probability, draws ? draws.counts[index] / draws.total : 0]);
  const scale = span / (Math.ceil(Math.max(...shares) * 4) / 4);
  const rows = tokens.map((token, index) => {
    const [top, middle] = [index * pitch, index * pitch + pitch * 0.4 + 4];
    const count = draws?.counts[index];
    return [
      text(left - 8, middle, visible(token.text, 12), "end", token.probability ? undefined : "soft"),
      rect(left, top, token.model_probability * scale, pitch * 0.28, "ghost"),
      rect(left, top + pitch * 0.3, token.probability * scale, pitch * 0.48, "accent"),
      text(left + span + 50, middle, token.probability ? token.probability.toFixed(3) : t("lab.cut"), "end", token.probability ? undefined : "soft"),
      draws && rect(left + (count / draws.total) * scale - 1.5, top + pitch * 0.2, 3, pitch * 0.68, "ink"),
      draws && text(left + span + 94, middle, String(count), "end", "count"),
    ];
  });
  const keys = [["ghost", t("lab.model")], ["accent", t("page.drawn_from")], ...(draws ? [["ink", t("page.draws")]] : [])];
  draw(chart, HEIGHT, [rows, legend(HEIGHT - 5, keys)]);
}

export function cumulative(chart, { ranks, sums, labels, cuts, threshold }) {
  const [left, right, top, bottom] = [36, chart.clientWidth - 14, 10, HEIGHT - 50];
  const [named, count] = [labels.length > 0, ranks.at(-1)];
  const x = (rank) => left + (right - left) * (named ? (rank - 0.5) / count : Math.log(rank) / Math.log(count));
  const y = (sum) => bottom - (bottom - top) * sum;
  const powers = Array.from({ length: Math.floor(Math.log10(count)) + 1 }, (_, power) => 10 ** power);
  const room = Math.floor((right - left) / count / 6.6);
  const ticks = named ? ranks.map((rank) => [rank, room > 4 ? visible(labels[rank - 1], room) : String(rank)]) : powers.map((rank) => [rank, rank < 1000 ? String(rank) : `${rank / 1000}k`]);
  draw(chart, HEIGHT, [
    [0, 0.25, 0.5, 0.75, 1].map((sum) => [line(left, y(sum), right, y(sum), "grid"), text(left - 6, y(sum) + 4, sum.toFixed(2), "end", "soft")]),
    ticks.map(([rank, name]) => text(x(rank), bottom + 18, name, "middle", "soft")),
    text((left + right) / 2, HEIGHT - 5, t("lab.rank"), "middle", "soft"),
    threshold !== null && [line(left, y(threshold), right, y(threshold), "bar"), text(left + 4, y(threshold) + (threshold > 0.95 ? 14 : -5), `p = ${threshold}`)],
    Object.entries(cuts).map(([stage, kept], index) => {
      const at = x(kept + (named ? 0.5 : 0));
      const flipped = at > (left + right) / 2;
      return [line(at, top, at, bottom, "cut"), text(at + (flipped ? -6 : 6), bottom - 10 - 17 * index, t("lab.keeps", { stage, count: kept }), flipped ? "end" : "start")];
    }),
    svg("polyline", { class: "curve", points: ranks.map((rank, index) => `${x(rank)},${y(sums[index])}`).join(" ") }),
    named && ranks.map((rank, index) => svg("circle", { class: "accent", r: 3.5, cx: x(rank), cy: y(sums[index]) })),
  ]);
}

/** Returns the function that tells which step lies at an x. */
export function timeline(chart, steps, selected) {
  const [left, top, bottom] = [28, 8, 88];
  const pitch = (chart.clientWidth - left) / Math.max(steps.length, 40);
  const most = Math.ceil(steps.reduce((high, step) => Math.max(high, step.entropy, step.model_entropy), 4));
  const y = (bits) => bottom - ((bottom - top) * bits) / most;
  const width = pitch > 4 ? pitch - 1.5 : pitch;
  // One path for each series keeps a thousand tokens cheap to draw.
  const series = (field, kind) => svg("path", { class: kind, d: steps.map((step, index) => `M${left + index * pitch} ${bottom}V${y(step[field])}h${width}V${bottom}z`).join("") });
  draw(chart, 114, [
    [0, most].map((bits) => [line(left, y(bits), chart.clientWidth, y(bits), "grid"), text(left - 6, y(bits) + 4, String(bits), "end", "soft")]),
    series("model_entropy", "ghost"),
    series("entropy", "accent"),
    selected >= 0 && rect(left + selected * pitch, bottom + 2, Math.max(width, 3), 4, "ink"),
    legend(110, [["ghost", t("lab.model_entropy")], ["accent", t("lab.drawn_entropy")]]),
  ]);
  return (offset) => Math.floor((offset - left) / pitch);
}

/** The rows of `weights` are the last of `tokens`. */
export function heatMap(chart, tokens, weights) {
  const [left, top] = [84, 70];
  const width = Math.min(56, (chart.clientWidth - left - 40) / tokens.length);
  const height = Math.max(13, width * (width > 30 ? 0.75 : 1));
  const most = Math.max(...weights.map((row) => Math.max(...row)));
  const every = Math.ceil(13 / width);
  const cells = weights.map((row, query) => [
    text(left - 6, top + (query + 0.5) * height + 4, visible(tokens[tokens.length - weights.length + query], 11), "end"),
    row.map((weight, key) => {
      const strength = Math.sqrt(weight / most); // the root lets weak weights show beside the strongest
      const [x, y] = [left + key * width, top + query * height];
      return strength > 0.06 && [
        svg("rect", { x, y, width: width > 8 ? width - 1 : width, height: height - 1, class: "accent", opacity: width > 34 ? weight / most : strength }),
        width > 34 && text(x + width / 2, y + height / 2 + 4, weight.toFixed(2), "middle", weight / most > 0.66 ? "on-accent" : undefined),
      ];
    }),
  ]);
  const names = tokens.map((token, key) => key % every === 0 && svg("text", { transform: `translate(${left + (key + 0.5) * width + 3} ${top - 6}) rotate(-55)` }, visible(token, 10)));
  draw(chart, top + weights.length * height + 2, [names, cells]);
}
