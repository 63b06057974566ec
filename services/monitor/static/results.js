// How often gaze and key were right, and a row for each viewing, the latest first.

import { byId, html, setText, showText } from "./elements.js";
import { NONE, count, fixed, percent, toneOf, toneOfScore, wordOf } from "./wording.js";

export function showResults({ session, results }) {
  const { pages, choices, title, gaze, keys } = results;
  const counted = results.test_only ? ` · ${choices ? "study viewings do not count" : "only test viewings count"}` : "";
  setText("counted", count(results.count, pages ? "page" : "viewing") + counted);
  const tallies = Object.values(gaze).map((tally) => share(tally.heading, tally));
  byId("tally").replaceChildren(...tallies, share("By key press", keys));
  // In a search nobody knows what is right.
  byId("tally").hidden = pages && results.rows.every((viewing) => viewing.truth == null && viewing.target == null);
  byId("results").classList.toggle("pages", pages);
  byId("results").classList.toggle("choices", choices);
  const headings = ["#", pages ? "Page" : "Picture", "Truth", "Key", title, ...(choices ? ["Chosen"] : [])];
  byId("headings").replaceChildren(...headings.map((heading) => html("th", {}, heading)));
  const origin = session?.source === "mouse" ? "Results from the mouse" : "Simulated results";
  showText("caveat", session?.simulated && `${origin} are no evidence of accuracy.`);
  byId("verdicts").replaceChildren(...results.verdicts.map(verdict));
  byId("rows").replaceChildren(...results.rows.toReversed().map((viewing) => row(viewing, results)));
}

const share = (name, { right, of, unscored }) =>
  html(
    "div",
    {},
    html("h3", {}, name),
    html("b", {}, percent(of ? right / of : null)),
    html("small", {}, of ? `${right} of ${of} right${unscored ? `, ${unscored} unscored` : ""}` : "none yet"),
  );

const verdict = (score) =>
  html(
    "li",
    { title: "P(seen) for the whole set" },
    html("span", {}, `Set ${score.set}`, html("small", {}, ` ${count(score.viewings, "viewing")}`)),
    probability({ probability: score.p_seen }),
  );

const probability = (score) =>
  html(
    "span",
    { class: `probability ${toneOfScore(score)}` },
    html("span", { class: "bar" }, html("i", { style: { width: percent(score.probability ?? 0) } })),
    fixed(score.probability, 2),
  );

function mark(right) {
  const word = right == null ? null : right ? "right" : "wrong";
  const sign = { right: "✓", wrong: "✗" }[word];
  return html("span", { class: `mark ${word ?? ""}`, role: word && "img", "aria-label": word }, sign);
}

function row(viewing, { pages, choices }) {
  const truth = viewing.target ?? wordOf(viewing.truth, viewing.truth_words);
  const problem = viewing.excluded ? `Excluded: ${viewing.excluded}` : viewing.reason;
  const phase = !pages && viewing.phase && viewing.phase !== "test" && html("small", {}, ` ${viewing.phase}`);
  return html(
    "tr",
    { class: viewing.excluded ? "excluded" : null, title: problem },
    html("td", {}, `${viewing.trial}`),
    html("td", { title: viewing.image }, viewing.image ?? NONE, phase, problem && html("em", {}, problem)),
    html("td", { class: toneOf(viewing.target != null || viewing.truth), title: viewing.target }, truth),
    html(
      "td",
      { title: viewing.rt_ms == null ? null : `after ${fixed(viewing.rt_ms, 0, " ms")}` },
      html("span", { class: "answer", title: viewing.answer }, viewing.answer ?? wordOf(viewing.response, viewing.response_words)),
      mark(viewing.key_right),
    ),
    html("td", { title: viewing.call }, probability(viewing), mark(viewing.right)),
    choices && html("td", { title: viewing.item }, html("span", { class: "chosen" }, viewing.item ?? NONE), mark(viewing.item_right)),
  );
}
