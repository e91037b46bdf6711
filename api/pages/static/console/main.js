// Connects the page's events to the form and to the runs.

import { ask, send, storedKey, storeKey } from "./shared/api.js";
import { loadModels, loadPolicies } from "./catalog.js";
import { $ } from "./shared/dom.js";
import { currentCalls, DEMO, offerFile, offerMeanings, offerModels, showValues } from "./form.js";
import { clearResults, run, showError, showStatus } from "./run.js";

const PAUSE_MS = 200; // so that a held arrow key makes one request

let catalog;
let opening = null;
let pause;

function loadCatalog() {
  catalog = Promise.all([loadModels().then(offerModels), loadPolicies()]).catch(showError);
  return catalog;
}

function refresh() {
  if ($("reading").disabled) return; // No file is open.
  const calls = currentCalls();
  if (calls) return run(calls);
  clearResults();
  showError(new Error("Choose where the scores come from: a model, or a field of probabilities."));
  $("source").focus();
}

async function open(name, read, known) {
  const mine = (opening = { again: () => open(name, read, known) });
  clearResults();
  showError(null);
  $("reading").disabled = true;
  $("file-name").textContent = name;
  $("file-facts").textContent = "Not read yet";
  showStatus(`Reading ${name}`, true);
  try {
    // A copy with no type: the content decides the format, and the file may change on disk meanwhile.
    const file = { name, blob: new Blob([await read()]) };
    const [described] = await Promise.all([ask({ path: "v1/fields", file }), catalog]);
    if (mine !== opening) return;
    opening = null;
    offerFile({ ...file, ...described }, known);
    refresh();
  } catch (error) {
    if (mine !== opening) return;
    showStatus("Stopped");
    showError(error);
  }
}

const openFile = (file) => file && open(file.name, () => file.arrayBuffer());
const openDemo = () => open("demo.csv", async () => (await send({ path: "console/demo.csv" })).blob(), DEMO);

for (const button of document.querySelectorAll("[data-demo]")) button.onclick = openDemo;
$("choose").onclick = () => $("file").click();
$("file").onchange = (event) => {
  event.stopPropagation();
  openFile($("file").files[0]);
  $("file").value = ""; // so that the same file can be chosen again
};

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
document.ondragover = (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  openFile(event.dataTransfer.files[0]);
};

$("controls").onsubmit = (event) => event.preventDefault();
$("controls").oninput = ({ target }) => {
  if (target.id === "evasion") $("auto").checked = false;
  showValues();
};
$("controls").onchange = ({ target }) => {
  if (target.id === "label") offerMeanings();
  clearTimeout(pause);
  pause = setTimeout(refresh, PAUSE_MS);
};

$("key-form").onsubmit = async (event) => {
  event.preventDefault();
  storeKey($("key").value.trim());
  showError(null);
  await loadCatalog();
  if (opening) opening.again();
  else refresh();
};

$("key").value = storedKey();
showValues();
loadCatalog();
