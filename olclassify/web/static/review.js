// One question at a time, by keyboard. All that comes from a catalogue is set as text.
const part = (id) => document.getElementById(id);
const say = (text) => { part("message").textContent = text; };
let questions = [];
let busy = false;
const done = []; // each question answered, with the ids of the decisions that it led to

async function call(path, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.token}`, "Content-Type": "application/json" };
  const reply = await fetch(`/review/${path}`, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  const found = await reply.json();
  if (reply.status === 401) signIn();
  if (!reply.ok) throw new Error(found.detail);
  return found;
}

function signIn() {
  delete sessionStorage.token;
  part("question").hidden = true;
  part("sign-in").hidden = false;
  part("token").select();
}

async function show() {
  if (!questions.length) {
    const seen = new Set(done.map(({ question }) => question.id));
    questions = (await call("queue")).filter(({ id }) => !seen.has(id));
  }
  const [question] = questions;
  part("sign-in").hidden = part("correct").hidden = true;
  part("question").hidden = !question;
  document.activeElement.blur();
  if (!question) return say("Nothing is waiting for review.");
  part("place").textContent = `${done.length} done · ${questions.length} in this batch`;
  Object.assign(part("title"), { textContent: question.title || "Untitled", href: question.edition });
  part("authors").textContent = question.authors.join(", ");
  part("proposal").textContent = question.proposal;
  part("kind").textContent = `${question.kind} · ${Math.round(question.score * 100)}%`;
  part("caption").textContent = question.caption;
  part("evidence").replaceChildren(...question.evidence.map((textContent) => Object.assign(document.createElement("span"), { textContent })));
}

async function answer(verb, decision) {
  const [question] = questions;
  if (!question) return;
  const { decided } = decision ? await call("decisions", { id: question.id, ...decision }) : { decided: [] };
  done.push({ question: questions.shift(), decided });
  say(`${verb} “${question.proposal}” for ${question.title}.`);
  await show();
}

async function undo() {
  if (!done.length) return;
  for (const id of done.at(-1).decided) await call("decisions", { id });
  questions.unshift(done.pop().question);
  say("Taken back.");
  await show();
}

function correct() {
  part("correct").hidden = false;
  part("correction").value = questions[0]?.proposal ?? "";
  part("correction").select();
}

const keys = {
  y: () => answer("Approved", { approve: true }),
  n: () => answer("Rejected", { approve: false }),
  s: () => answer("Skipped"),
  c: correct,
  u: undo,
};

async function attempt(action) {
  if (busy) return; // a second key must not answer a question that is not on the screen yet
  busy = true;
  try { await action(); } catch (error) { say(error.message); } finally { busy = false; }
}

function onSubmit(id, action) {
  part(id).addEventListener("submit", (event) => { event.preventDefault(); attempt(action); });
}

onSubmit("sign-in", () => { sessionStorage.token = part("token").value.trim(); say(""); return show(); });
onSubmit("correct", () => answer("Corrected", { correction: part("correction").value }));
for (const button of document.querySelectorAll("[data-key]")) button.addEventListener("click", () => attempt(keys[button.dataset.key]));
addEventListener("keydown", (event) => {
  if (event.key === "Escape") part("correct").hidden = true;
  const action = keys[event.key.toLowerCase()];
  if (!action || event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input") || !sessionStorage.token) return;
  event.preventDefault();
  attempt(action);
});
if (sessionStorage.token) attempt(show); else signIn();
