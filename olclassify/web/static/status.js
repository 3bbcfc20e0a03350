// Whoever has signed in for review gets the page again, with the causes of failures.
if (sessionStorage.token) {
  const reply = await fetch("/status", { headers: { Authorization: `Bearer ${encodeURIComponent(sessionStorage.token)}` } });
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (reply.ok) document.querySelector("main").replaceWith(page.querySelector("main"));
}
