// Each service's health, and the session's notices.

import { byId, html, setText } from "./elements.js";
import { clock, count } from "./wording.js";

const STATES = {
  starting: ["idle", "starting"],
  ready: ["good", "alive"],
  drained: ["idle", "done"],
  closed: ["idle", "closed"],
  silent: ["bad", "silent"],
  gone: ["bad", "given up"],
};

export function showServices({ services, status, connected }) {
  const lost = services.reduce((sum, service) => sum + service.lost, 0);
  setText("lost", `${count(lost, "message")} lost`);
  const unknown = !connected && ["idle", status.end ? "done" : "unknown"];
  byId("services").replaceChildren(...services.map((health) => service(health, unknown || STATES[health.state])));
}

function service({ name, lost, set_aside, trouble }, [tone, word]) {
  const problems = [trouble, lost && `${lost} lost`, set_aside && `${set_aside} set aside`].filter(Boolean);
  return html(
    "li",
    { "data-tone": problems.length && tone !== "bad" ? "warn" : tone, class: problems.length ? "wide" : null },
    html("b", {}, name),
    html("small", {}, [word, ...problems].join(" · ")),
  );
}

export function showNotices({ notices }) {
  const items = notices.toReversed().map(([time_ms, level, text]) =>
    html("li", { class: level }, html("time", {}, clock(time_ms)), html("span", {}, text)),
  );
  byId("notices").replaceChildren(...items);
}
