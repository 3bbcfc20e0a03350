// Each example's reply is this server's own, fetched when it is opened.
const SHOWN = 3000; // characters

for (const details of document.querySelectorAll("details[data-address]")) {
  details.addEventListener("toggle", async () => {
    const { address, body, type } = details.dataset;
    const reply = await fetch(address, body ? { method: "POST", body, headers: { "Content-Type": type } } : {});
    const text = reply.headers.get("Content-Type").includes("json") ? JSON.stringify(await reply.json(), null, 1) : await reply.text();
    details.querySelector("pre").textContent = text.length > SHOWN ? `${text.slice(0, SHOWN)}\n…` : text;
    details.dataset.status = reply.status;
  }, { once: true });
}
