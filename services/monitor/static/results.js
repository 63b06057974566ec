// How often gaze and key were right, and a row for each viewing, the latest first.

import { byId, html, setText, showText } from "./elements.js";
import { NONE, TASKS, callOf, count, fixed, itemWord, percent, toneOf, wordOf } from "./wording.js";

const FROM_GAZE = { seen: "From gaze", page: "Page, from gaze", item: "Picture, from gaze" };

export function showResults({ session, results }) {
  const counted = results.test_only ? " · only test viewings count" : "";
  const { pages, gaze, keys } = results;
  const { title, unit } = TASKS[pages ? "page" : "seen"];
  const ofPage = gaze.item && !gaze.page ? "P(chosen)" : title;
  setText("counted", count(results.count, unit) + counted);
  const tallies = Object.entries(gaze).map(([task, one]) => share(FROM_GAZE[task], one));
  byId("tally").replaceChildren(...tallies, share("By key press", keys));
  // In a search nobody knows what is right.
  byId("tally").hidden = pages && results.rows.every((one) => one.truth == null && one.target == null);
  byId("results").classList.toggle("pages", pages);
  const headings = pages ? ["#", "Page", "Truth", "Key", ofPage, "Chosen"] : ["#", "Picture", "Truth", "Key", title];
  byId("headings").replaceChildren(...headings.map((heading) => html("th", {}, heading)));
  const origin = session?.source === "mouse" ? "Figures from the mouse" : "Simulated figures";
  showText("caveat", session?.simulated && `${origin} are no evidence of accuracy.`);
  byId("verdicts").replaceChildren(...results.verdicts.map(verdict));
  byId("rows").replaceChildren(...results.rows.toReversed().map((one) => row(one, pages)));
}

const share = (name, { right, of, unscored }) =>
  html(
    "div",
    {},
    html("h3", {}, name),
    html("b", {}, percent(of ? right / of : null)),
    html("small", {}, of ? `${right} of ${of} right${unscored ? `, ${unscored} unscored` : ""}` : "none yet"),
  );

const verdict = (one) =>
  html(
    "li",
    { title: "P(seen) for the whole set" },
    html("span", {}, `Set ${one.set}`, html("small", {}, ` ${count(one.viewings, "viewing")}`)),
    probability({ probability: one.p_seen }),
  );

const probability = (one) =>
  html(
    "span",
    { class: `probability ${callOf(one, "seen").tone}` },
    html("span", { class: "bar" }, html("i", { style: { width: percent(one.probability ?? 0) } })),
    fixed(one.probability, 2),
  );

function mark(right) {
  const word = right == null ? null : right ? "right" : "wrong";
  const sign = { right: "✓", wrong: "✗" }[word];
  return html("span", { class: `mark ${word ?? ""}`, role: word && "img", "aria-label": word }, sign);
}

function row(one, pages) {
  const [truths, keys] = pages ? [["none", "relevant"], ["no", "yes"]] : [TASKS.seen.ends, TASKS.seen.ends];
  const truth = one.target == null ? wordOf(one.truth, truths) : pages ? one.target : itemWord(one.target);
  const problem = one.excluded ? `Excluded: ${one.excluded}` : one.reason;
  const phase = !pages && one.phase && one.phase !== "test" && html("small", {}, ` ${one.phase}`);
  return html(
    "tr",
    { class: one.excluded ? "excluded" : null, title: problem },
    html("td", {}, `${one.trial}`),
    html("td", { title: one.image }, one.image ?? NONE, phase, problem && html("em", {}, problem)),
    html("td", { class: toneOf(one.target != null || one.truth), title: one.target }, truth),
    html(
      "td",
      { title: one.rt_ms == null ? null : `after ${fixed(one.rt_ms, 0, " ms")}` },
      one.answer ?? wordOf(one.response, keys),
      mark(one.key_right),
    ),
    html("td", { title: one.call }, probability(one), mark(one.right)),
    pages && html("td", { title: one.item }, html("span", { class: "chosen" }, one.item ?? NONE), mark(one.item_right)),
  );
}
