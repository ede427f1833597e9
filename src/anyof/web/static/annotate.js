// The annotator's page: one question at a time, by keyboard or touch.

import { setUpFinder } from "./finder.js";
import { Outbox } from "./outbox.js";
import { api, byId, complain, element, picture } from "./shared.js";

// The letters that mean yes, no, skip and undo are left out, as are those that look like digits.
const KEYS = [..."1234567890abcdefghijkmpqrtvwxz"];
const PROMPTS = { find: "Which is the first that applies?", tick: "Tick all that apply" };

const project = await api("project").catch((error) => {
  complain(error.message);
  byId("waiting").hidden = true;
  return new Promise(() => {});
});
const descriptions = new Map(Object.entries(project.descriptions));
const outbox = new Outbox(project.source ?? (localStorage.getItem("name") || (await askName())), show);
const done = [];
let [current, ticked, added, started] = [null, new Set(), new Set(), 0];

async function askName() {
  const dialog = byId("naming");
  do {
    dialog.showModal();
    await new Promise((closed) => (dialog.onclose = closed));
  } while (!byId("name").value.trim());
  localStorage.setItem("name", byId("name").value.trim());
  return localStorage.getItem("name");
}

function show() {
  const [next] = outbox.questions;
  for (const { item } of outbox.questions) if (item.image) picture(item.image);
  byId("desk").hidden = !next;
  byId("waiting").textContent = next ? "" : outbox.isFinished ? "Nothing is left to ask. Thank you!" : "Planning the next questions…";
  byId("undo").disabled = !done.length;
  const count = done.filter(({ name }) => name === "answer").length;
  byId("tally").textContent = count ? `${count.toLocaleString()} answered` : "";
  if (next?.id === current?.id) return;
  const isSameItem = next?.item.id === current?.item.id;
  // A label that was added may turn up in the item's next list, where leaving it unticked would take it back.
  const earlier = done.filter(({ question }) => question.item.id === next?.item.id).flatMap(({ added }) => [...added]);
  ticked = new Set(earlier.filter((name) => next.kind === "tick" && next.labels.includes(name)));
  [current, added, started] = [next, new Set(), performance.now()];
  if (!next) return;
  showItem(next.item, isSameItem);
  showQuestion(next);
}

function showItem({ id, text, image }, isSame) {
  byId("item-id").textContent = isSame ? `${id} · the same item, another question` : id;
  if (isSame) return;
  byId("text").textContent = text ?? "";
  byId("item").scrollTop = 0;
  byId("image").hidden = true;
  if (!image) return;
  picture(image).then(
    (src) => current?.item.id === id && Object.assign(byId("image"), { src, hidden: false }),
    (error) => complain(`${error.message} Skip this item.`),
  );
}

function showQuestion({ kind, labels, node }) {
  const isOne = kind === "any" && (node || labels.length === 1);
  byId("question").dataset.kind = kind;
  byId("prompt").textContent = PROMPTS[kind] ?? (isOne ? "Does this apply?" : "Does any of these apply?");
  byId("none-word").textContent = kind === "any" ? "No" : "None of these";
  byId("yes").hidden = kind !== "any";
  byId("done").hidden = kind !== "tick";
  const rows = (node ? [node] : labels).map((name, place) => {
    const about = [descriptions.get(name), node && labels.join(", ")].filter(Boolean).join(": ");
    const words = element("span", { dir: "auto" }, name, about && element("small", {}, about));
    if (kind === "any") return element("li", { className: "plain" }, words);
    const key = KEYS[place] && element("kbd", { ariaHidden: true }, KEYS[place].toUpperCase());
    const button = element("button", { onclick: () => pick(name), ariaKeyShortcuts: KEYS[place] }, key, words);
    return element("li", {}, button);
  });
  byId("labels").replaceChildren(...rows);
  byId("labels").classList.toggle("long", rows.length > 10);
  showChoices();
  // A screen reader then reads the item, and the question after it.
  byId("item").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showChoices() {
  if (current.kind === "tick") {
    byId("labels").querySelectorAll("button").forEach((button, place) => (button.ariaPressed = ticked.has(current.labels[place])));
  }
  byId("none").disabled = ticked.size > 0;
  const chip = (name) => element("button", { ariaLabel: `Remove ${name}`, onclick: () => pick(name) }, `${name} ×`);
  byId("added").replaceChildren(...[...added].map((name) => element("li", {}, chip(name))));
}

function pick(name) {
  const isShown = current.labels.includes(name);
  if (isShown && current.kind !== "tick") return answer(current.kind === "any" || name);
  const chosen = isShown ? ticked : added;
  chosen.delete(name) || chosen.add(name);
  showChoices();
}

function answer(reply) {
  const seconds = Math.min(Math.round(performance.now() - started) / 1000, 86_400);
  const said = [typeof reply === "boolean" ? ["no", "yes"][+reply] : (reply ?? []), ...added].flat();
  finish("answer", { reply, added: [...added], seconds }, `Last answer: ${said.join(", ") || "none"}`);
}

function finish(name, body, summary) {
  const question = current;
  done.push({ name, question, ticked, added });
  const isOver = ({ id, item }) => id === question.id || (name === "skip" && item.id === question.item.id);
  outbox.questions = outbox.questions.filter((other) => !isOver(other));
  outbox.post(name, { question: question.id, ...body }, question.item.id);
  byId("last").textContent = summary;
  show();
}

function undo() {
  const last = done.pop();
  outbox.questions.unshift(last.question);
  outbox.post("undo", { question: last.question.id });
  byId("last").textContent = "Undone";
  show();
  ({ ticked, added } = last);
  showChoices();
}

function showHelp() {
  const terms = project.labels.flatMap((name) => [element("dt", {}, name), element("dd", {}, descriptions.get(name) ?? "")]);
  byId("glossary").replaceChildren(...terms.slice(0, 4000));
  byId("help").showModal();
}

const actions = {
  yes: () => answer(true),
  done: () => answer([...ticked]),
  none: () => answer({ any: false, find: null, tick: [] }[current.kind]),
  skip: () => finish("skip", {}, "Skipped"),
  undo,
  "show-help": showHelp,
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;

addEventListener("keydown", (event) => {
  const isBusy = event.target.closest("input, dialog") || event.ctrlKey || event.metaKey || event.altKey;
  if (isBusy || (event.key === "Enter" && event.target.closest("button:not(#labels *), a"))) return;
  const key = event.key.toLowerCase();
  const id = { y: "yes", enter: "done", n: "none", s: "skip", u: "undo", backspace: "undo", "?": "show-help", "/": "search" }[key];
  const target = id ? byId(id) : byId("labels").querySelectorAll("button")[KEYS.indexOf(key)];
  if (!target?.checkVisibility()) return;
  event.preventDefault();
  // A key that is held down would answer questions that nobody has seen.
  if (!event.repeat) id === "search" ? target.focus() : target.click();
});

setUpFinder({ labels: project.labels, descriptions }, pick, () => byId("prompt").focus());
document.title = byId("project").textContent = project.name;
byId("dashboard").hidden = !project.is_owner;
Object.assign(byId("who"), { hidden: false, textContent: outbox.source, disabled: !project.is_owner, title: "Change name" });
byId("who").onclick = () => askName().then(() => location.reload());
