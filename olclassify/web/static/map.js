// The map shows cells, and asks for their books only once a cell is large enough to hold them.
const NEAR = 96, NEAREST = 420; // a cell's width in pixels
const COLOURS = {
  A: "#8d8d5a", B: "#8e5fbf", C: "#c9a27e", D: "#d1495b", E: "#ee8434", F: "#edb73e", G: "#2a9d8f", H: "#d972b5", J: "#8c2f62",
  K: "#5c3d7a", L: "#f4a6a6", M: "#b39ddb", N: "#a5612e", P: "#4f86c6", Q: "#4c9f38", R: "#52c7d8", S: "#aac43b", T: "#5d7079",
  U: "#6b5b2b", V: "#1d3f73", Z: "#3f6f52", "": "#b9b4a9",
};
const $ = (id) => document.getElementById(id);
const map = $("map"), year = $("year"), address = new URLSearchParams(location.search);

function make(tag, attributes = {}, ...children) {
  const isSvg = ["rect", "circle", "title", "svg:a"].includes(tag);
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag.replace("svg:", "")) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const ask = async (path, query = []) => (await fetch(`/api/map${path}?${new URLSearchParams(query)}`)).json();
const dot = (main) => make("i", { style: `background: ${COLOURS[main]}` });

const { rows, columns, cells, classes } = await ask("");
const view = { x: 0, y: 0, size: 0 };
const books = new Map(); // by cell; empty while they are on their way
let lit = [], hasMore = false, chosen = null, frame = 0, drawnDots = "";
for (const cell of cells) Object.assign(cell, { x: cell.cell % columns, y: Math.floor(cell.cell / columns) });

const undated = cells.flatMap((cell) => cell.counts).reduce((sum, [, published, count]) => (published === null ? sum + count : sum), 0);
const everyYear = () => !year || year.value === year.max;
const isShown = (published) => everyYear() || (published !== null && published <= year.valueAsNumber);

function drawCells() {
  const litCells = new Set(lit.filter((book) => isShown(book.year)).map((book) => book.cell));
  const totals = cells.map((cell) => cell.counts.reduce((sum, row) => sum + row[2], 0)).sort((a, b) => a - b);
  const full = totals[Math.floor(totals.length * 0.8)];
  const squares = cells.flatMap((cell) => {
    const byClass = {};
    for (const [main, published, count] of cell.counts) if (isShown(published)) byClass[main] = (byClass[main] ?? 0) + count;
    cell.books = Object.values(byClass).reduce((a, b) => a + b, 0);
    cell.lit = litCells.has(cell.cell);
    const [main = ""] = Object.keys(byClass).filter(Boolean).sort((a, b) => byClass[b] - byClass[a]);
    const side = 0.3 + 0.64 * Math.sqrt(Math.min(cell.books / full, 1)), margin = (1 - side) / 2;
    const shape = { x: cell.x + margin, y: cell.y + margin, width: side, height: side, rx: 0.1, fill: COLOURS[main] };
    const rest = { class: cell.lit ? "lit" : "", style: `--x: ${cell.x + 0.02}px; --y: ${cell.y + 0.02}px`, "data-cell": cell.cell };
    return cell.books ? make("rect", { ...shape, ...rest }, make("title", {}, `${cell.keywords.join(", ")} (${cell.books})`)) : [];
  });
  $("cells").replaceChildren(...squares);
  map.classList.toggle("lighting", lit.length > 0);
  const total = cells.reduce((sum, cell) => sum + cell.books, 0).toLocaleString("en");
  if (year) $("shown").value = everyYear() ? `All ${total} books` : `${total} books up to ${year.value}` + (undated ? `; ${undated.toLocaleString("en")} undated are hidden` : "");
  drawnDots = "";
  move();
}

const short = (label) => (label.length > 22 ? `${label.slice(0, 20).trim()}…` : label);

// The fullest cells are named first, and the others as zooming makes room.
function drawLabels(visible, near) {
  const centre = (cell) => ({ x: view.x + (cell.x + 0.5) * view.size, y: view.y + (cell.y + 0.5) * view.size });
  const taken = [], labels = [], bare = visible.filter((cell) => cell.lit).map(centre); // no label hides a lit cell
  for (const cell of visible.toSorted((a, b) => b.lit - a.lit || b.books - a.books)) {
    const words = cell.keywords.slice(0, near ? 2 + (view.size > 150) : 1), width = 7 * short(words[0] ?? "").length + 16;
    let { x, y } = centre(cell);
    y += near ? -0.46 * view.size : cell.lit * (cell.y ? -1 : 1) * (view.size / 2 + 10);
    const crowds = (t) => t.word === words[0] || (Math.abs(t.y - y) < 40 && Math.abs(t.x - x) < (t.width + width) / 2);
    const hides = (b) => Math.abs(b.y - y) < view.size / 2 + 8 && Math.abs(b.x - x) < (view.size + width) / 2;
    if (!near && (x < width / 2 || x > map.clientWidth - width / 2 || taken.some(crowds) || bare.some(hides))) continue;
    taken.push({ x, y, width, word: words[0] });
    labels.push(make("span", { style: `left: ${x}px; top: ${y}px` }, words.map(short).join("\n")));
  }
  $("labels").replaceChildren(...labels);
}

// A lit book is always among its cell's, though the server sends only the first hundred.
function booksOf(cell) {
  const all = [...lit.filter((book) => book.cell === cell.cell), ...(books.get(cell.cell) ?? [])];
  return [...new Map(all.map((book) => [book.edition, book])).values()].filter((book) => isShown(book.year));
}

function drawDots(visible) {
  const state = visible.map((cell) => `${cell.cell}:${books.get(cell.cell)?.length}`).join();
  if (state === drawnDots) return;
  drawnDots = state;
  const litBooks = new Set(lit.map((book) => book.edition));
  $("dots").replaceChildren(...visible.flatMap((cell) => {
    const own = booksOf(cell), across = Math.max(Math.ceil(Math.sqrt(own.length * 1.8)), 6), step = 0.86 / across;
    return own.map((book, n) => {
      const place = { cx: cell.x + 0.07 + (n % across + 0.5) * step, cy: cell.y + 0.93 - (Math.floor(n / across) + 0.5) * step };
      const link = { href: book.edition, class: litBooks.has(book.edition) ? "lit" : "", "aria-label": book.title };
      return make("svg:a", link, make("circle", { ...place, r: 0.42 * step, fill: COLOURS[book.class] }), make("title", {}, book.title));
    });
  }));
}

async function fetchBooks(wanted) {
  const missing = wanted.filter((cell) => !books.has(cell.cell)).slice(0, 200);
  if (!missing.length) return;
  for (const cell of missing) books.set(cell.cell, []);
  const found = await ask("/books", missing.map((cell) => ["cell", cell.cell]));
  for (const cell of missing) books.set(cell.cell, found[cell.cell]);
  move();
  list();
}

function move(dx = 0, dy = 0, factor = 1, x = map.clientWidth / 2, y = map.clientHeight / 2) {
  const { clientWidth: width, clientHeight: height } = map, whole = Math.min(width / columns, height / rows);
  const size = Math.max(Math.min(view.size * factor, NEAREST), whole), grown = view.size ? size / view.size : 1;
  const within = (at, room) => (room > 0 ? room / 2 : Math.max(Math.min(at, 0), room));
  view.x = within(x + (view.x - x) * grown + dx, width - columns * size);
  view.y = within(y + (view.y - y) * grown + dy, height - rows * size);
  view.size = size;
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    const near = size >= NEAR, inside = (at, length) => at > -size && at < length;
    const visible = cells.filter((c) => c.books && inside(view.x + c.x * size, width) && inside(view.y + c.y * size, height));
    for (const id of ["cells", "dots"]) $(id).setAttribute("transform", `translate(${view.x} ${view.y}) scale(${size})`);
    map.classList.toggle("near", near);
    drawLabels(visible, near);
    drawDots(near ? visible : []);
    if (near) fetchBooks(visible);
  });
}

function goTo(cell) {
  move(0, 0, Math.max((1.4 * NEAR) / view.size, 1));
  move(map.clientWidth / 2 - view.x - (cell.x + 0.5) * view.size, map.clientHeight / 2 - view.y - (cell.y + 0.5) * view.size);
  chosen = cell;
  list();
}

function list() {
  const found = chosen ? booksOf(chosen) : lit.filter((book) => isShown(book.year)), asked = $("find")?.value.trim();
  const count = `${hasMore ? "Over " : ""}${found.length || "No"} book${found.length === 1 ? "" : "s"}`;
  let heading = asked ? `${count} for “${asked}” with a text` : "Choose a cell, or search";
  if (chosen) heading = chosen.keywords.join("; ");
  const item = (book) => make("li", {}, dot(book.class), make("a", { href: book.edition }, book.title || "Untitled"), " ",
    make("span", { class: "soft" }, book.year ?? ""));
  $("listed")?.replaceChildren(make("h2", {}, heading), make("ul", { class: "books" }, ...found.slice(0, 100).map(item)));
  const state = { book: !asked && lit.length && address.get("book"), q: asked, year: !everyYear() && year.value, cell: chosen && String(chosen.cell) };
  if (year) history.replaceState(null, "", `/map?${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`.replace(/\?$/, ""));
}

// Show all the lit cells, as near as they fit.
function goToLit() {
  const xs = lit.map((book) => book.cell % columns), ys = lit.map((book) => Math.floor(book.cell / columns));
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs) + 1, Math.min(...ys), Math.max(...ys) + 1];
  move(0, 0, Math.min(map.clientWidth / (right - left + 1), map.clientHeight / (bottom - top + 1), 1.4 * NEAR) / view.size);
  move(map.clientWidth / 2 - view.x - ((left + right) / 2) * view.size, map.clientHeight / 2 - view.y - ((top + bottom) / 2) * view.size);
}

async function light(query) {
  const asked = (light.asked = query), found = await ask("/places", query);
  if (asked !== light.asked) return;
  [lit, hasMore, chosen] = [found.books, found.more, null];
  drawCells();
  if (year && lit.length) goToLit();
  list();
}

const pointers = new Map();
let dragged = 0;
const at = ({ clientX, clientY }, box = map.getBoundingClientRect()) => [clientX - box.left, clientY - box.top];
map.onpointerdown = (event) => { pointers.set(event.pointerId, at(event)); dragged = 0; };
onpointerup = onpointercancel = (event) => pointers.delete(event.pointerId);
onpointermove = (event) => {
  const before = pointers.get(event.pointerId), now = at(event), other = [...pointers.values()].find((p) => p !== before);
  if (!before) return;
  pointers.set(event.pointerId, now);
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  dragged += apart(now, before);
  if (other) move(0, 0, apart(now, other) / (apart(before, other) || 1), ...other);
  else move(now[0] - before[0], now[1] - before[1]);
};
map.onclick = (event) => {
  if (dragged > 5 && event.detail) event.preventDefault();
  else if (event.target.dataset.cell) goTo(cells.find((cell) => cell.cell == event.target.dataset.cell));
};
map.ondragstart = () => false;
map.onwheel = (event) => { event.preventDefault(); move(0, 0, 1.003 ** -Math.max(Math.min(event.deltaY, 120), -120), ...at(event)); };
map.onkeydown = (event) => {
  const step = { ArrowLeft: [80], ArrowRight: [-80], ArrowUp: [0, 80], ArrowDown: [0, -80], "+": [0, 0, 1.6], "=": [0, 0, 1.6], "-": [0, 0, 1 / 1.6] };
  if (step[event.key] && !event.ctrlKey && !event.metaKey) { event.preventDefault(); move(...step[event.key]); }
};
$("in").onclick = () => move(0, 0, 1.6);
$("out").onclick = () => move(0, 0, 1 / 1.6);
new ResizeObserver(() => move()).observe(map);

if (year) {
  const counts = cells.flatMap((cell) => cell.counts), years = [...new Set(counts.map((row) => row[1]).filter(Boolean))];
  const used = new Set(counts.map((row) => row[0])), last = Math.max(...years, 0) + 1; // the last stop takes in the undated
  Object.assign(year, { min: Math.min(...years, last), max: last, value: address.get("year") ?? last, oninput: () => { drawCells(); list(); } });
  const names = Object.entries({ ...classes, "": "No class yet" }).filter(([main]) => used.has(main));
  $("legend").append(...names.map(([main, name]) => make("span", { title: name }, dot(main), `${main} ${name.split(/[,.:(]/)[0]}`)));
  $("find").oninput = ({ target }) => { clearTimeout(light.timer); light.timer = setTimeout(light, 200, { q: target.value }); };
}
drawCells();
if (map.dataset.lit) {
  await light(map.dataset.lit.split(" ").map((edition) => ["edition", edition]));
  if (year && lit.length) goTo(cells.find((cell) => cell.cell === Number(address.get("cell") ?? lit[0].cell)) ?? cells[0]);
} else if (year) {
  $("find").value = address.get("q") ?? "";
  await light({ q: $("find").value });
  const cell = cells.find((other) => String(other.cell) === address.get("cell"));
  if (cell) goTo(cell);
}

// Back and reload come to the view that was left.
const left = JSON.parse(sessionStorage.mapView ?? "{}");
if (left.address === location.href && performance.getEntriesByType("navigation")[0].type !== "navigate") {
  Object.assign(view, left.view);
  move();
}
addEventListener("pagehide", () => { sessionStorage.mapView = JSON.stringify({ address: location.href, view }); });
