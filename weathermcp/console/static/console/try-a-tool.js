// The Try a tool page: its lists and documents, its card, and its place in the browser's history.
import { cardFrame } from "./card-host.js";

const form = document.querySelector("form.stacked");
const trialOf = (page) => JSON.parse(page.getElementById("card-trial")?.textContent ?? "null");

// A list always ends with an empty input.
form.addEventListener("input", ({ target }) => {
  if (!target.matches(".items > :last-child") || !target.value) return;
  const spare = target.cloneNode();
  spare.value = "";
  spare.ariaLabel = `${target.name} ${target.parentElement.children.length + 1}`;
  target.after(spare);
});

// A document is posted as a file, which may be larger than a field and keeps its line endings.
form.addEventListener("formdata", ({ formData }) => {
  for (const { name, value } of form.querySelectorAll("textarea")) {
    if (value) formData.set(name, new Blob([value]));
  }
});

/** A page's arguments and reply, to keep in the browser's history, which outlasts a sign-out. */
function snapshot(page) {
  if ("confidential" in form.dataset) return null;
  const fields = page.getElementById("arguments").innerHTML;
  return { user: form.dataset.user, fields, reply: page.getElementById("reply").outerHTML };
}

/** Run the card's call as the form would. The card stays, and so remembers the other places. */
async function callAgain(sent) {
  const body = new URLSearchParams({ csrfmiddlewaretoken: form.csrfmiddlewaretoken.value });
  for (const [name, value] of Object.entries(sent)) {
    for (const item of [value].flat()) body.append(name, item);
  }
  const response = await fetch(location.href, { method: "POST", body });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const trial = trialOf(page);
  if (!trial) throw Error(page.getElementById("told")?.textContent ?? "Reload the page.");
  history.pushState(snapshot(page), "");
  for (const { id } of page.querySelectorAll("#arguments, #reply > [id]")) {
    document.getElementById(id).replaceWith(page.getElementById(id));
  }
  return trial.result;
}

/** Show the page's card, after putting back the snapshot that the history has kept, if any. */
function show(kept) {
  if (kept?.user === form.dataset.user) {
    document.getElementById("arguments").innerHTML = kept.fields;
    document.getElementById("reply").outerHTML = kept.reply;
  }
  const trial = trialOf(document);
  if (trial) document.getElementById("card-trial").before(cardFrame(trial, callAgain));
}

// A browser cannot go Back to the reply to a POST without sending it again. Replacing the history's
// entry turns it into a GET of the empty form, and the entry's snapshot then fills that in.
const isReply = form.dataset.method === "POST";
if (isReply) history.replaceState(snapshot(document), "");
show(isReply ? undefined : history.state);
addEventListener("popstate", ({ state }) => state?.user === form.dataset.user && show(state));
