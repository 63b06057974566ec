// How values are put into words.

export const NONE = "–";

export const fixed = (value, digits, unit = "") =>
  value == null ? NONE : value.toFixed(digits) + unit;

export const percent = (share, digits = 0) => fixed(share == null ? null : 100 * share, digits, "%");

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** For each task: what its probability is, and the words for its low and its high end. */
export const TASKS = {
  seen: { title: "P(seen)", unit: "viewing", ends: ["unseen", "seen"] },
  page: { title: "P(relevant)", unit: "page", ends: ["irrelevant", "relevant"] },
  item: { title: "P(likeliest picture)", unit: "page", ends: ["unsure", "sure"] },
};

export const wordOf = (yes, words) => (yes == null ? NONE : words[Number(yes)]);

export const itemWord = (item) => `picture ${item}`;

/** The class that colours an answer. */
export const toneOf = (yes) => (yes == null ? "" : yes ? "yes" : "no");

export function callOf({ call, probability, item }, task) {
  if (probability == null) return { words: null, tone: "" };
  if (task === "item") return { words: itemWord(item), tone: "yes" };
  if (call === "unsure") return { words: call, tone: "" };
  return { words: wordOf(probability > 0.5, TASKS[task].ends), tone: toneOf(probability > 0.5) };
}

export function clock(time_ms) {
  const seconds = Math.floor(time_ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** What a viewer must be told before taking the dot for somebody's gaze. */
export function originOf(session) {
  if (!session) return null;
  if (session.source === "mouse") return "Mouse, not real gaze";
  if (session.source === "replay") return session.simulated ? "Replay of simulated gaze" : "Replay";
  return session.simulated ? "Simulated gaze" : null;
}
