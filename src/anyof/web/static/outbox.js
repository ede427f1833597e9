// The questions in hand, and the posts that the server has yet to confirm.
// The page never waits for a post. They go out one at a time, and are repeated until they arrive.

import { api, complain } from "./shared.js";

const AHEAD = 3;
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

export class Outbox {
  questions = [];
  isFinished = false;
  #posts = [];

  constructor(source, onChange) {
    this.source = source;
    this.onChange = onChange;
    addEventListener("beforeunload", (event) => this.#posts.some(({ body }) => body.question) && event.preventDefault());
    setInterval(() => this.questions.length || this.#posts.length || this.isFinished || this.post("next"), 400);
    // Whoever was away may have lost their questions to someone else.
    addEventListener("focus", () => this.#posts.length || this.post("next"));
    this.post("next");
  }

  post(name, body = {}, item = null) {
    this.#posts.push({ name, body, item });
    if (this.#posts.length === 1) this.#send();
  }

  async #send() {
    for (let wait = 300; this.#posts.length; ) {
      const [{ name, body }] = this.#posts;
      try {
        const reply = await api(name, { ...body, source: this.source, count: AHEAD });
        this.#posts.shift();
        if (name !== "next" || wait > 300) complain("");
        wait = 300;
        this.#take(reply);
      } catch (error) {
        const unsaved = this.#posts.filter((post) => post.name === "answer").length;
        const advice = unsaved ? ` Keep this page open: ${unsaved} of your answers will be sent when that is mended.` : "";
        complain(error.message + (error.mayPass ? advice : ""));
        await pause((wait = Math.min(2 * wait, 4000)));
        if (!error.mayPass) this.#posts.shift();
      }
    }
  }

  /** The server's list is older than any post that still waits, so only the last reply may reorder ours. */
  #take({ questions, is_finished }) {
    const known = new Set([...this.questions.map(({ id }) => id), ...this.#posts.map(({ body }) => body.question)]);
    const skipped = new Set(this.#posts.filter(({ name }) => name === "skip").map(({ item }) => item));
    const held = new Set(questions.map(({ id }) => id));
    const kept = this.questions.filter(({ id }, place) => this.#posts.length || place === 0 || held.has(id));
    this.questions = [...kept, ...questions.filter(({ id, item }) => !known.has(id) && !skipped.has(item.id))];
    this.isFinished = is_finished;
    this.onChange();
  }
}
