// One book at a time, by mouse or keyboard. All that comes from a catalogue is set as text.
const part = (id) => document.getElementById(id);
const say = (text) => { part("message").textContent = text; };
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const percent = (score) => `${Math.round(score * 100)}%`;
const SETTLE_MS = 400; // for this long after an answer, a click was aimed at what stood there before

let books = []; // the first is on the screen
let waiting = 0; // books, in the whole queue
let cursor = "";
let met = new Set(); // works
let marked = null; // the question that the keys answer
let shown = null; // the book on the screen
let busy = false;
const done = []; // what can be undone: a skipped book, or an answer with its decision's id

async function call(path, body) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(sessionStorage.token)}`, "Content-Type": "application/json" };
  const sent = body && { method: "POST", body: JSON.stringify({ reviewer: sessionStorage.reviewer, ...body }) };
  let reply, found;
  try {
    reply = await fetch(`/review/${path}`, { headers, ...sent });
    found = await reply.json();
  } catch {
    throw new Error("The server did not answer. Check that it is running, and try again.");
  }
  if (reply.status === 401) signOut();
  if (!reply.ok) throw Object.assign(new Error(found.detail), { status: reply.status });
  return { found, headers: reply.headers };
}

function signOut() {
  sessionStorage.clear();
  done.length = 0;
  part("desk").hidden = part("after").hidden = part("overrule").hidden = part("keep").hidden = true;
  part("sign-in").hidden = part("history").open = false;
  part("token").value = "";
  part(part("name").value ? "token" : "name").focus();
}

const filterQuery = () => new URLSearchParams([...new FormData(part("filter"))].filter(([, value]) => value)).toString();

async function start() {
  [books, cursor, met] = [[], "", new Set()];
  done.length = 0;
  say("");
  part("book").hidden = true;
  history.replaceState(null, "", filterQuery() ? `?${filterQuery()}` : location.pathname);
  try {
    await show();
  } finally { // a wrong filter can only be put right from inside
    if (sessionStorage.token) {
      part("who").textContent = sessionStorage.reviewer;
      part("sign-in").hidden = true;
      part("desk").hidden = part("after").hidden = false;
    }
  }
}

async function load() {
  const { found, headers } = await call(`queue?${filterQuery()}&${new URLSearchParams({ after: cursor, reviewer: sessionStorage.reviewer })}`);
  waiting = Number(headers.get("X-Total-Count"));
  const groups = [...Map.groupBy(found, (question) => question.edition).values()];
  if (found[0]?.shared) groups.reverse(); // another reviewer has these too, and starts from the other end
  for (const questions of groups) {
    if (!met.has(questions[0].edition)) books.push({ ...questions[0], questions });
    met.add(questions[0].edition);
  }
  cursor = found.at(-1)?.position ?? cursor;
  return found.length;
}

async function show() {
  while (!books.length && await load());
  const [book] = books;
  part("book").hidden = !book;
  part("again").hidden = Boolean(book) || !waiting;
  part("overrule").hidden = part("keep").hidden = true;
  document.activeElement.blur();
  const isNewBook = book !== shown;
  shown = book;
  if (!book && !waiting) return say(filterQuery() ? "No waiting book matches the filter." : "Nothing is waiting for review.");
  if (!book) return say(`That was the last book. ${waiting} that you skipped or met before still wait.`);
  if (isNewBook && !book.questions.includes(marked)) marked = openQuestions()[0];
  part("place").textContent = `${done.filter((step) => step.id).length} done · ${waiting.toLocaleString("en")} books waiting`;
  Object.assign(part("title"), { textContent: book.title || "Untitled", href: book.edition });
  part("authors").textContent = book.authors.join(", ");
  const present = book.subjects.map((textContent) => make("span", { textContent }));
  part("subjects").replaceChildren(make("small", { textContent: present.length ? "Has or will get:" : "It has no subjects yet." }), ...present);
  part("questions").replaceChildren(...book.questions.map(row));
  marked?.item.scrollIntoView({ block: "nearest" });
  if (isNewBook) part("title").scrollIntoView({ block: "nearest" });
}

const openQuestions = () => books[0]?.questions.filter((question) => !question.answer) ?? [];

function cancelCorrections() {
  for (const question of openQuestions()) delete question.draft;
  return show();
}

function row(question) {
  const item = question.item = part("row").content.firstElementChild.cloneNode(true);
  const within = (selector) => item.querySelector(selector);
  const form = within("form");
  item.ariaCurrent = question === marked;
  within(".proposal").textContent = question.proposal;
  within(".tag").textContent = `${question.kind} · ${percent(question.score)}`;
  within(".caption").textContent = question.caption;
  within("em").textContent = question.evidence.join(", ");
  within(".answer").textContent = question.answer ?? "";
  // Approve goes away during a correction, since it would approve the proposal and not what is typed.
  within(".answers").hidden = Boolean(question.answer || question.draft);
  form.hidden = !question.draft;
  form.correction.value = question.draft?.text ?? "";
  form.new.checked = question.draft?.isNew;
  form.addEventListener("input", () => { question.draft = { text: form.correction.value, isNew: form.new.checked }; });
  within(".new").hidden = question.kind === "class";
  for (const { code, caption, score } of question.answer ? [] : question.alternatives) {
    const button = make("button", { className: "link", textContent: `Take ${code} ${caption} (${percent(score)})` });
    onClick(button, () => answer(question, { correction: `new: ${code}` }));
    within(".alternatives").append(button);
  }
  for (const button of item.querySelectorAll(".answers button")) onClick(button, () => answers[button.name](question));
  onSubmit(form, () => {
    const typed = form.correction.value.split(";").map((text) => text.trim()).filter(Boolean);
    if (!typed.length) return say("Type the right one first, or cancel.");
    return answer(question, { correction: typed.map((text) => (form.new.checked ? `new: ${text}` : text)).join("; ") });
  });
  form.addEventListener("reset", () => { delete question.draft; attempt(show); });
  return item;
}

const answers = {
  y: (question) => answer(question, { approve: true }),
  n: (question) => answer(question, { approve: false }),
  async c(question) {
    question.draft = { text: "" };
    await show();
    question.item.querySelector("input").focus();
  },
};

async function answer(question, decision, seen = question.seen) {
  let found;
  try {
    ({ found } = await call("decisions", { id: question.id, seen, ...decision }));
  } catch (error) {
    if (error.status !== 409) throw error;
    part("overrule").hidden = part("keep").hidden = false;
    part("overrule").onclick = () => attempt(() => answer(question, decision, Number.MAX_SAFE_INTEGER));
    part("keep").onclick = () => attempt(() => advance(question, `${error.message}.`));
    return say(`${error.message}. Yours was not saved.`);
  }
  const duplicates = openQuestions().filter((other) => other !== question && found.decided.includes(other.id));
  for (const other of duplicates) other.answer = "Approved by your correction.";
  done.push({ book: books[0], answered: [question, ...duplicates], id: found.decision });
  question.seen = found.decision;
  await advance(question, `You ${found.summary}.`);
}

// The mark only moves down, so a row that was passed over is never answered by the next key.
async function advance(question, outcome) {
  question.answer = outcome;
  delete question.draft;
  say(outcome);
  const { questions } = books[0];
  if (marked?.answer) marked = questions.slice(questions.indexOf(marked)).find((other) => !other.answer) ?? null;
  if (!openQuestions().length) {
    books.shift();
    waiting -= 1;
  }
  await show();
  await refreshHistory();
}

async function skip() {
  if (!books.length) return;
  if (openQuestions().some((question) => question.draft?.text.trim())) return say("Save or cancel your correction first.");
  done.push({ book: books.shift(), answered: [] });
  say("Skipped.");
  await show();
}

async function undo() {
  if (!done.length) return say("There is nothing to undo here. The history has earlier decisions.");
  const { book, answered, id } = done.at(-1); // it stays there until the server has taken it back
  try {
    if (id) await call(`history/${id}/take-back`, {});
  } catch (error) {
    if (error.status !== 409) throw error; // which says that it has been taken back already
  }
  done.pop();
  if (book.questions.every((other) => other.answer)) waiting += 1;
  for (const question of answered) delete question.answer;
  books = [book, ...books.filter((other) => other !== book)];
  marked = answered[0];
  say("Taken back.");
  await show();
  await refreshHistory();
}

const refreshHistory = () => part("history").open && listHistory();

async function listHistory(before) {
  const { found } = await call(`history${before ? `?before=${before}` : ""}`);
  if (!before) part("decisions").replaceChildren();
  for (const decision of found) {
    const item = make("li");
    const when = decision.time.slice(0, 16).replace("T", " ");
    const button = make("button", { className: "link", textContent: "Take back" });
    const taken = (name) => button.replaceWith(make("span", { className: "soft", textContent: `Taken back by ${name || "somebody"}` }));
    item.append(make("span", { textContent: `${when} UTC: ${decision.reviewer || "Somebody"} ${decision.summary} for ${decision.title}` }), button);
    if (decision.taken_back !== null) taken(decision.taken_back);
    onClick(button, async () => {
      await call(`history/${decision.id}/take-back`, {});
      taken(sessionStorage.reviewer);
      await start();
    });
    part("decisions").append(item);
  }
  part("older").hidden = found.length < 50;
  part("older").onclick = () => attempt(() => listHistory(found.at(-1).id));
}

function move(step) {
  const open = openQuestions();
  marked = marked ? open[open.indexOf(marked) + step] ?? marked : open.at(-1);
  return show();
}

function answerMarked(action) {
  if (marked && books.length) return action(marked);
  if (books.length) say("No row is marked. Press ↑ for the rows that you passed over, or S for the next book.");
}

async function attempt(action) {
  if (busy) return; // a second key must not answer a question that is not on the screen yet
  busy = true;
  try { await action(); } catch (error) { say(error.message); } finally { busy = false; }
}

function onClick(button, action) {
  button.addEventListener("click", async (event) => {
    if (event.detail > 1) return; // the second half of a double click
    await attempt(action);
    const buttons = document.querySelectorAll(".answers button, .alternatives button, [data-key]");
    for (const other of buttons) other.disabled = true;
    setTimeout(() => { for (const other of buttons) other.disabled = false; }, SETTLE_MS);
  });
}

function onSubmit(form, action) {
  form.addEventListener("submit", (event) => { event.preventDefault(); attempt(action); });
}

const keys = { s: skip, u: undo, arrowdown: () => move(1), arrowup: () => move(-1) };
for (const [key, action] of Object.entries(answers)) keys[key] = () => answerMarked(action);

onSubmit(part("sign-in"), () => {
  sessionStorage.reviewer = part("name").value.trim();
  sessionStorage.token = part("token").value.trim().toWellFormed();
  return start();
});
onSubmit(part("filter"), start);
onClick(part("again"), start);
part("sign-out").addEventListener("click", () => { signOut(); say("Signed out."); });
part("history").addEventListener("toggle", () => part("history").open && listHistory().catch((error) => say(error.message)));
for (const button of document.querySelectorAll("[data-key]")) onClick(button, keys[button.dataset.key]);
addEventListener("keydown", (event) => {
  if (!sessionStorage.token || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") return attempt(cancelCorrections);
  const action = keys[event.key.toLowerCase()];
  const isTyping = event.target.matches("input, select") || document.querySelector("#questions form:not([hidden])");
  if (!action || event.repeat || isTyping) return;
  event.preventDefault();
  attempt(action);
});
for (const [name, value] of new URLSearchParams(location.search)) {
  if (part("filter").elements[name]) part("filter").elements[name].value = value;
}
if (sessionStorage.token) attempt(start); else signOut();
