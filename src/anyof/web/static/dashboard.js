// The owner's page.

import { api, byId, complain, element, picture, request } from "./shared.js";

const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
const row = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, ...[cell].flat())));
let shownReview = "";

function showFigures({ answers, answered_items, items, seconds, annotators, cost }) {
  const figures = {
    Answers: answers.toLocaleString(),
    "Items seen": `${answered_items.toLocaleString()} of ${items.toLocaleString()}`,
    "Time spent": seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`,
    "At work": annotators,
    "Seconds an item, question, label": [cost.item, cost.question, cost.label].map((part) => +part.toFixed(2)).join(" · "),
  };
  const tile = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  byId("figures").replaceChildren(...Object.entries(figures).map(tile));
}

function shape(tag, attributes, text = "") {
  const made = document.createElementNS(byId("curve").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function showCurve({ curve, held_out }) {
  const points = curve.filter(({ value }) => value != null);
  byId("curve").classList.toggle("empty", !points.length);
  if (!points.length) {
    byId("advice").textContent = "It appears once a few of the whole lists on random items have been answered.";
    return;
  }
  const bottom = Math.min(0.8, Math.floor(5 * Math.min(...points.map(({ low }) => low))) / 5);
  const x = (place) => 70 + (420 * (place + 4 - points.length)) / 3;
  const y = (value) => 190 - (180 * (value - bottom)) / (1 - bottom);
  const line = (key) => points.map((point, place) => `${x(place)},${y(point[key])}`);
  const levels = [0, 0.2, 0.4, 0.6, 0.8, 1].filter((level) => level >= bottom - 1e-9);
  byId("curve").replaceChildren(
    ...levels.flatMap((level) => [
      shape("line", { x1: 45, x2: 515, y1: y(level), y2: y(level) }),
      shape("text", { x: 22, y: y(level) + 4 }, level.toFixed(1)),
    ]),
    shape("polygon", { points: [...line("low"), ...line("high").reverse()].join(" ") }),
    shape("polyline", { points: line("value").join(" ") }),
    ...points.flatMap(({ items, value }, place) => [
      shape("circle", { cx: x(place), cy: y(value), r: 4 }),
      shape("text", { x: x(place), y: 208 }, items.toLocaleString()),
    ]),
    shape("text", { x: 280, y: 226 }, "items trained on"),
  );
  const { value, low, high, gain, gain_low, gain_high } = points.at(-1);
  const range = (middle, from, to) => `${middle.toFixed(2)} (${from.toFixed(2)} to ${to.toFixed(2)})`;
  const outlook =
    held_out < 20 ? "So few lists say little yet."
    : gain_high < 0.02 ? "More answers will add little."
    : gain_low > 0 ? "More answers still pay."
    : "It is too early to tell whether more will pay.";
  byId("advice").textContent =
    `LRAP is ${range(value, low, high)} on ${held_out} random items that are never trained on. ` +
    (gain == null ? "" : `The last doubling added ${range(gain, gain_low, gain_high)}. ${outlook}`);
}

function showSources({ sources }) {
  const rate = (source, name) => (source[`${name}_low`] == null && !source[name] ? "" : percent(source[name]));
  const rows = sources.map((source) =>
    row(source.source, source.answers.toLocaleString(), Math.round(source.seconds / 60), rate(source, "miss"),
      rate(source, "false_alarm"), source.at_chance ? element("strong", {}, "no better than chance") : (source.basis ?? "")),
  );
  byId("sources").replaceChildren(...rows);
}

function showReview({ review }) {
  // Drawing the same rows again would take the focus off their buttons.
  if (shownReview === (shownReview = JSON.stringify(review))) return;
  const rows = review.map(({ item, labels, said, doubt }) => {
    const image = item.image && element("img", { alt: item.id });
    if (image) picture(item.image).then((src) => (image.src = src));
    const correct = (reply) => api("correct", { item: item.id, labels, reply }).then(refresh, (error) => complain(error.message));
    const buttons = ["Yes", "No"].map((word) => element("button", { onclick: () => correct(word === "Yes") }, word));
    return row([image, element("p", { dir: "auto", tabIndex: 0 }, item.text ?? "")], labels.join(" or "), said, percent(doubt), buttons);
  });
  byId("review").replaceChildren(...rows);
}

async function refresh() {
  try {
    const state = await api("dashboard");
    complain(state.problem ? `${state.problem} Until that is mended, annotators get whole lists.` : "");
    byId("project").textContent = state.name;
    byId("board").hidden = false;
    for (const part of [showFigures, showCurve, showSources, showReview]) part(state);
  } catch (error) {
    complain(error.message);
  }
}

byId("export").onclick = async () => {
  try {
    const href = URL.createObjectURL(await (await request("/api/export")).blob());
    element("a", { href, download: "answers.csv" }).click();
  } catch (error) {
    complain(error.message);
  }
};
setInterval(() => document.hidden || refresh(), 5000);
refresh();
