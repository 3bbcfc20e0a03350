// <pages-like-this edition="OL123M"> lists books like that one; `work` and `isbn` do too. With none, it reads the page.
// All that comes from a catalogue is set as text, never as markup. On any failure it shows nothing.
(() => {
  // A module has no current script, but its address is in any stack trace.
  const script = document.currentScript?.src ?? new Error().stack.match(/https?:\/\/[^\s()]+?\.js/)?.[0] ?? location.href;
  const OPEN_LIBRARY = "https://openlibrary.org/books/{edition}";
  const COVERS = "https://covers.openlibrary.org/b/id/{cover}-M.jpg?default=false";
  const MIN_CHARACTERS = 100, MAX_CHARACTERS = 60000, PATIENCE = 8000, SURE_SUBJECT = 0.7;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { display: block; min-width: 0; max-width: 100%; flex: 1 1 auto; --_paper: #fbf9f4; --_light: .98; }
    :host([hidden]) { display: none !important; }
    @media (prefers-color-scheme: dark) { :host { --_paper: #1c1a17; --_light: .2; } }
    /* A colour that the owner leaves out is dark or light, whichever stands out against those that they set. */
    :host { --_under: oklch(from var(--plt-text) clamp(.2, (.6 - l) * 999, .98) .005 80);
      --_back: var(--plt-background, var(--_under, var(--_paper)));
      --_step: (.6 - l * alpha - var(--_light) * (1 - alpha)) * 999;
      --_ink: oklch(from var(--_back) clamp(.25, var(--_step), .93) .012 80 / 1);
      --_link: oklch(from var(--_back) clamp(.43, var(--_step), .78) .07 205 / 1); }
    section { all: initial; display: block; box-sizing: border-box; margin: 1em 0; padding: 16px 20px; contain: inline-size;
      contain-intrinsic-inline-size: 280px;
      font: 14px/1.35 system-ui, sans-serif; color: var(--plt-text, var(--_ink)); background: var(--_back);
      border: 1px solid color-mix(in srgb, currentColor 16%, transparent); border-radius: 8px; overflow-wrap: anywhere; }
    h2 { margin: 0; font: 20px/1.3 Georgia, serif; }
    p { margin: 2px 0 0; font-size: 12.5px; opacity: .78; }
    ul { margin: 14px 0 0; padding: 0; list-style: none; display: grid; gap: 14px 20px; }
    a { color: var(--plt-link, var(--_link)); font-weight: 600; text-decoration: none; }
    a:hover { text-decoration: underline; }
    a:focus-visible { outline: 2px solid; outline-offset: -2px; }
    .title, .cover span, .carousel p { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 3; overflow: hidden; }
    .read { display: inline-block; margin-top: 6px; padding: 2px 12px; font-size: 12.5px; border: 1px solid; border-radius: 1em; }
    .cover { position: relative; display: grid; place-content: center; box-sizing: border-box; aspect-ratio: 2 / 3; padding: 8% 8% 8% 14%;
      overflow: hidden; text-align: center; font: 14px/1.25 Georgia, serif; color: #f7f1e3; border-radius: 2px 5px 5px 2px;
      background: linear-gradient(90deg, #0004 5%, #fff2 6%, #0000 9%), hsl(var(--hue) 32% 30%); box-shadow: 0 1px 4px #0005; }
    .cover span { -webkit-line-clamp: 6; padding: 8px 0; border-block: 1px solid #f7f1e366; overflow-wrap: normal; }
    .cover img { position: absolute; inset: 0; width: 100%; height: 100%; object-fit: cover; }
    .carousel { grid-auto-flow: column; grid-auto-columns: 128px; padding-bottom: 8px; overflow-x: auto; scroll-snap-type: x proximity; scrollbar-width: thin; }
    .carousel li { display: flex; flex-direction: column; gap: 8px; scroll-snap-align: start; }
    .carousel div { display: flex; flex: 1; flex-direction: column; align-items: start; gap: 0; }
    .carousel p:last-of-type { margin-bottom: 6px; } .carousel .read { margin-top: auto; }
    .list { grid-template-columns: repeat(auto-fill, minmax(min(260px, 100%), 1fr)); }
    .list li { display: flex; gap: 12px; align-items: start; }
    .list .cover { flex: 0 0 52px; } .list .cover span { font-size: 0; width: 28px; height: 12px; }`);

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  }

  const filled = (pattern, values) => pattern.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(values[name] ?? ""));

  function item(book, { link, covers, layout }) {
    const values = { ...book, edition: book.edition.split("/").pop() }, title = book.title || "Untitled";
    // A record from another catalogue has no page on Open Library.
    const linked = link !== OPEN_LIBRARY || book.edition.startsWith("/books/") ? { href: filled(link, values) } : {};
    let cover = null;
    if (covers !== "none") {
      const image = book.cover && make("img", { alt: "", loading: "lazy", referrerPolicy: "no-referrer", src: filled(covers, values), onerror: () => image.remove() });
      cover = make("a", { className: "cover", ...linked, tabIndex: -1, ariaHidden: "true" }, make("span", {}, title), image);
      cover.style.setProperty("--hue", ((values.edition.match(/\d+/)?.[0] ?? title.length) * 47) % 360);
    }
    const byline = [book.authors.slice(0, 2).join(", "), book.year].filter(Boolean).join(" · ");
    const shared = layout === "list" && [...book.why.subjects.slice(0, 2), ...book.why.classes.slice(0, 1)].slice(0, 2).join("; ");
    const read = book.scan && make("a", { className: "read", href: filled("https://archive.org/details/{scan}", book), ariaLabel: `Read ${title}` }, "Read");
    return make("li", {}, cover, make("div", {}, make("a", { className: "title", ...linked }, title, book.subtitle && `: ${book.subtitle}`), make("p", {}, byline), shared && make("p", {}, shared), read));
  }

  function about({ path = [], accepted, subjects = [] }) {
    const sure = path.find((step) => step.code === accepted);
    const topics = subjects.filter((subject) => subject.score >= SURE_SUBJECT).map((subject) => subject.heading).slice(0, 3).join("; ");
    return sure && `This page is about ${sure.caption}${topics ? ` (${topics})` : ""}.`;
  }

  // Text that a reader can see, less the site's own furniture.
  function visibleText() {
    const main = document.querySelector("main:not([hidden])");
    const article = "article:not([hidden], :is(aside, header, nav) *)";
    const wanted = !main && document.querySelector(article) ? article : "*";
    const parts = [];
    const walker = document.createTreeWalker(main ?? document.body, NodeFilter.SHOW_TEXT);
    for (let length = 0; length < MAX_CHARACTERS && walker.nextNode(); ) {
      const { parentElement: parent, data } = walker.currentNode;
      const isSeen = parent.checkVisibility?.({ opacityProperty: true, visibilityProperty: true }) ?? parent.getClientRects().length;
      if (data.trim() && isSeen && parent.closest(wanted) && !parent.closest("nav, footer, textarea, select, [contenteditable], [aria-hidden=true]")) length += parts[parts.push(data) - 1].length;
    }
    return parts.join(" ").replace(/\s+/g, " ").slice(0, MAX_CHARACTERS).toWellFormed();
  }

  // A page may fill itself in late. It is read once it has enough text, and that has stopped changing.
  async function pageText() {
    if (document.readyState === "loading") await new Promise((ready) => addEventListener("DOMContentLoaded", ready));
    let text = visibleText();
    for (let waited = 0, before = null; waited < PATIENCE && (text !== before || text.length < MIN_CHARACTERS); waited += 250) {
      await new Promise((later) => setTimeout(later, 250));
      [before, text] = [text, visibleText()];
    }
    return text;
  }

  async function ask(base, key, text, readable) {
    const get = (path, options) => fetch(new URL(path, base), { credentials: "omit", referrerPolicy: "no-referrer", signal: AbortSignal.timeout(PATIENCE), ...options });
    if (key === null) {
      if (text.length < MIN_CHARACTERS) throw new Error("The page says too little");
      return get("api/classify", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ text }) });
    }
    const [name, id] = key.toUpperCase().match(/OL(\d+)[MW]/) ?? [key.replace(/[^\dX]/gi, ""), "0"];
    return get(`similar/${id.slice(-2).padStart(2, "0")}/${name}.json${readable ? "?readable=true" : ""}`);
  }

  class PagesLikeThis extends HTMLElement {
    static observedAttributes = ["edition", "work", "isbn", "limit", "heading", "layout", "link", "covers", "readable", "server", "hidden"];
    #root = this.attachShadow({ mode: "open" });
    #turn = 0;
    #until = performance.now() + PATIENCE;

    connectedCallback() { this.#show(); }
    attributeChangedCallback() { this.#show(); }

    // What was read may have been a notice, which the real page then replaces or outgrows.
    async #watch(turn, read) {
      while (performance.now() < this.#until && turn === this.#turn) {
        await new Promise((later) => setTimeout(later, 500));
        const text = visibleText();
        if (text.length > 2 * read.length || !text.includes(read.slice(0, MIN_CHARACTERS))) return this.#show();
      }
    }

    async #show() {
      const turn = ++this.#turn, given = (name) => this.getAttribute(name);
      await null; // the callbacks of one change make one request
      if (turn !== this.#turn || !this.isConnected) return;
      this.#root.adoptedStyleSheets = [sheet];
      this.#root.replaceChildren();
      try {
        if (this.hidden) return;
        const key = given("edition") || given("work") || given("isbn") || null;
        const base = given("server") ? new URL(given("server").replace(/\/?$/, "/"), location.href) : new URL(".", script);
        const text = key ? "" : await pageText();
        if (!key) this.#watch(turn, text);
        const found = await (await ask(base, key, text, this.hasAttribute("readable"))).json();
        const books = found.similar.filter((book) => book.recommended !== false).slice(0, Number(given("limit")) || 6);
        if (turn !== this.#turn || !books.length) return;
        const heading = given("heading") ?? (key ? "Books like this" : "Books like this page"), topic = about(found);
        const layout = given("layout") === "list" || given("covers") === "none" ? "list" : "carousel";
        const options = { layout, link: given("link") ?? OPEN_LIBRARY, covers: given("covers") ?? COVERS };
        this.#root.append(make("section", { ariaLabel: heading || "Similar books" }, heading && make("h2", {}, heading), topic && make("p", {}, topic),
          make("ul", { className: layout }, ...books.map((book) => item(book, options)))));
      } catch {
        // A reader has no use for our errors.
      } finally {
        this.dispatchEvent(new Event("settled"));
      }
    }
  }

  if (!customElements.get("pages-like-this")) customElements.define("pages-like-this", PagesLikeThis);
})();
