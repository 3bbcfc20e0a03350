// <pages-like-this edition="OL123M"> lists books like that one. With no edition, it lists books like the page.
// All that comes from a catalogue is set as text, never as markup. On any failure it shows nothing.
(() => {
  const base = new URL(".", document.currentScript.src);
  const MAX_CHARACTERS = 60000;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { display: block; }
    section { all: initial; display: block; box-sizing: border-box; margin: 1em 0; padding: 16px 20px;
      font: 15px/1.45 system-ui, sans-serif; color: #26221c; background: #fbf9f4;
      border: 1px solid #e2dbcd; border-radius: 8px; overflow-wrap: anywhere; }
    h2 { margin: 0; font: 20px/1.3 Georgia, serif; }
    p { margin: 2px 0 0; color: #6b6457; font-size: 13px; }
    ul { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(230px, 100%), 1fr)); gap: 14px 24px;
      margin: 14px 0 0; padding: 0; list-style: none; }
    a { color: #1d5c63; font-weight: 600; text-decoration: none; }
    a:hover { text-decoration: underline; }
    a:focus-visible { outline: 2px solid #1d5c63; outline-offset: 2px; }`);

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  }

  function item({ edition, title, authors, year, why }) {
    const link = make("a", { href: `https://openlibrary.org/books/${encodeURIComponent(edition.split("/").pop())}` }, title || "Untitled");
    const byline = [authors.slice(0, 2).join(", "), year].filter(Boolean).join(" · ");
    const shared = [...why.classes.slice(0, 1), why.phrases.slice(0, 3).join(", ")].filter(Boolean).join(": ");
    return make("li", {}, link, byline && make("p", {}, byline), shared && make("p", {}, shared));
  }

  function about({ path = [], accepted, subjects = [] }) {
    const sure = path.find((step) => step.code === accepted);
    const topics = subjects.map((subject) => subject.heading).slice(0, 3).join("; ");
    const shelf = sure ? sure.caption : path.at(-1)?.caption;
    return shelf && `This page ${sure ? "is" : "may be"} about ${shelf}${topics ? ` (${topics})` : ""}.`;
  }

  async function ask(edition) {
    if (edition) return fetch(new URL(`similar/${String(edition.match(/\d+/)[0] % 100).padStart(2, "0")}/${edition.toUpperCase().match(/OL\d+M/)[0]}.json`, base), { credentials: "omit" });
    if (document.readyState === "loading") await new Promise((ready) => addEventListener("DOMContentLoaded", ready));
    const text = (document.querySelector("main") ?? document.body).innerText.slice(0, MAX_CHARACTERS).toWellFormed();
    const headers = { "Content-Type": "application/json" };
    return fetch(new URL("api/classify", base), { method: "POST", headers, body: JSON.stringify({ text }), credentials: "omit", referrerPolicy: "no-referrer" });
  }

  class PagesLikeThis extends HTMLElement {
    static observedAttributes = ["edition", "limit"];
    #root = this.attachShadow({ mode: "open" });
    #turn = 0;

    connectedCallback() { this.#show(); }
    attributeChangedCallback() { this.#show(); }

    async #show() {
      const turn = ++this.#turn;
      await null; // the callbacks of one change make one request
      if (turn !== this.#turn || !this.isConnected) return;
      this.#root.adoptedStyleSheets = [sheet];
      this.#root.replaceChildren();
      const edition = this.getAttribute("edition");
      try {
        const found = await (await ask(edition)).json();
        const books = found.similar.slice(0, Number(this.getAttribute("limit")) || 6);
        if (turn !== this.#turn || !books.length) return;
        const heading = edition ? "Books like this" : "Books like this page";
        const topic = about(found);
        this.#root.append(make("section", { ariaLabel: heading },
          make("h2", {}, heading), topic && make("p", {}, topic), make("ul", {}, ...books.map(item))));
      } catch {
        // A reader has no use for our errors.
      } finally {
        this.dispatchEvent(new Event("settled"));
      }
    }
  }

  if (!customElements.get("pages-like-this")) customElements.define("pages-like-this", PagesLikeThis);
})();
