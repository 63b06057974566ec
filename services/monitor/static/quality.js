// Lost gaze in each viewing, the offset at each cross, and the calibration checks.

import { byId, html, svg } from "./elements.js";
import { fixed, percent } from "./wording.js";

// Where the experiment sets no limit, these only decide the colour.
const USUAL_LOST_SHARE = 0.25;
const USUAL_ERROR_DEG = 1.5;
const FEWEST_BARS = 24;

export function showQuality({ session, quality }) {
  const limits = session?.limits ?? {};
  const measures = [
    loss(quality, limits.max_lost_share ?? USUAL_LOST_SHARE),
    crosses(quality, limits.max_cross_offset_deg ?? USUAL_ERROR_DEG),
  ];
  if (session?.has_device) {
    const limit = limits.max_calibration_error_deg ?? USUAL_ERROR_DEG;
    measures.push(calibration(quality, session.screen, limit));
  }
  byId("measures").replaceChildren(...measures);
}

const measure = (id, name, figure, remark, poor, chart) =>
  html(
    "div",
    { id, class: poor ? "poor" : null },
    html("h3", {}, name),
    html("p", {}, html("b", {}, figure), html("small", {}, remark)),
    html("div", { class: "chart" }, chart),
  );

function loss({ lost, mean_lost_share }, limit) {
  const step = 100 / Math.max(FEWEST_BARS, lost.length);
  const top = Math.max(limit, 0.01, ...lost.map(([, share]) => share));
  const bars = lost.map(([trial, share], index) => {
    const height = Math.max(3, (100 * share) / top);
    const place = { x: `${index * step}%`, y: `${100 - height}%`, height: `${height}%` };
    return svg(
      "rect",
      { ...place, width: `${0.7 * step}%`, rx: 1.5, class: share > limit ? "poor" : null },
      svg("title", {}, `Viewing ${trial}: ${percent(share, 1)}`),
    );
  });
  const chart = svg("svg", {}, svg("line", { x2: "100%", y1: "100%", y2: "100%" }), bars);
  const remark = lost.length ? "mean of viewings" : "not measured";
  return measure("loss", "Gaze lost", percent(mean_lost_share, 1), remark, mean_lost_share > limit, chart);
}

function crosses({ crosses }, limit) {
  const latest = crosses.at(-1);
  const dots = crosses.filter((cross) => cross.offset_deg).map((cross) => {
    // What lies beyond the ring is drawn just outside it.
    const scale = Math.min(1 / limit, 1.1 / cross.error_deg);
    const [cx, cy] = cross.offset_deg.map((degrees) => degrees * scale);
    const kinds = [cross === latest && "latest", cross.error_deg > limit && "poor"];
    return svg(
      "circle",
      { cx, cy, r: cross === latest ? 0.1 : 0.06, class: kinds.filter(Boolean).join(" ") },
      svg("title", {}, `Viewing ${cross.trial}: ${fixed(cross.error_deg, 2, "°")}`),
    );
  });
  const chart = svg(
    "svg",
    { viewBox: "-1.1 -1.1 2.2 2.2" },
    [0.5, 1].map((r) => svg("circle", { class: "guide", r })),
    svg("path", { class: "guide", d: "M-1 0h2M0-1v2" }),
    svg("text", { x: 1.12, y: 0.08, "font-size": 0.26 }, `${limit}°`),
    dots,
  );
  const remark = !latest ? "not measured" : latest.offset_deg ? "latest" : "no gaze there";
  const error = latest?.error_deg;
  return measure("crosses", "Offset at the cross", fixed(error, 2, "°"), remark, error > limit, chart);
}

function calibration({ checks, check_count }, screen, limit) {
  const check = checks.at(-1);
  const result = check?.result;
  const remark = result
    ? `precision ${fixed(result.precision_deg, 2, "°")}, ${percent(result.lost_share)} lost`
    : check ? "under way" : "none so far";
  const name = check ? `Calibration check ${check_count}` : "Calibration check";
  const earlier = checks.slice(0, -1).map((check) => fixed(check.result?.error_deg, 2, "°"));
  const chart = [
    checkChart(check?.dots ?? [], screen),
    earlier.length > 0 && html("small", {}, `before: ${earlier.join(", ")}`),
  ];
  const poor = result?.problem || result?.error_deg > limit;
  return measure("check", name, fixed(result?.error_deg, 2, "°"), remark, poor, chart);
}

function checkChart(dots, { width_px, height_px, px_per_degree }) {
  const r = height_px / 32;
  const marks = dots.flatMap(({ point: [x, y], offset_deg }) => {
    const target = svg("circle", { class: offset_deg ? "target" : "target poor", cx: x, cy: y, r: 2 * r });
    if (!offset_deg) return [target];
    const [cx, cy] = [x + offset_deg[0] * px_per_degree, y + offset_deg[1] * px_per_degree];
    return [target, svg("line", { x1: x, y1: y, x2: cx, y2: cy }), svg("circle", { cx, cy, r })];
  });
  const outline = svg("rect", { class: "guide", width: width_px, height: height_px, rx: r });
  const viewBox = `0 0 ${width_px} ${height_px}`;
  return svg("svg", { viewBox, preserveAspectRatio: "xMinYMid" }, outline, marks);
}
