// The search box, for a label that applies and was not offered.

import { byId, element } from "./shared.js";

const MOST_MATCHES = 7;
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export function setUpFinder({ labels, descriptions }, onPick, onLeave) {
  const [box, list] = [byId("search"), byId("matches")];
  const entries = labels.map((name) => ({ name, key: plain(name), about: plain(descriptions.get(name) ?? "") }));
  let [matches, active] = [[], 0];

  function show() {
    const options = matches.map((name, place) =>
      element(
        "li",
        { id: `match-${place}`, role: "option", ariaSelected: place === active, onmousedown: () => leave(name) },
        name,
        element("small", {}, descriptions.get(name) ?? ""),
      ),
    );
    const isEmpty = box.value && !options.length;
    list.replaceChildren(...options, ...(isEmpty ? [element("li", { role: "option", ariaDisabled: true }, "No such label")] : []));
    box.ariaExpanded = list.childElementCount > 0;
    box.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  }

  function leave(name) {
    clear();
    onLeave();
    if (name) onPick(name);
  }

  function clear() {
    [box.value, matches] = ["", []];
    show();
  }

  box.onblur = clear;
  box.oninput = () => {
    const typed = plain(box.value.trim());
    const rank = ({ key, about }) => [key === typed, key.startsWith(typed), key.includes(typed), about.includes(typed)].indexOf(true);
    const found = typed ? entries.filter((entry) => rank(entry) >= 0).sort((a, b) => rank(a) - rank(b)) : [];
    [matches, active] = [found.slice(0, MOST_MATCHES).map(({ name }) => name), 0];
    show();
  };
  box.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter" || event.key === "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    if (!step) return leave(event.key === "Enter" && matches[active]);
    active = (active + step + matches.length) % Math.max(1, matches.length);
    show();
  };
}
